import { CsvInputFormat, defineJob, JsonInputFormat, ParquetInputFormat, XmlInputFormat } from "inputformat";

const FORMATS = {
  csv: CsvInputFormat,
  json: JsonInputFormat,
  xml: XmlInputFormat,
  parquet: ParquetInputFormat,
};

export default ({ kind = "csv", key = "city", number = "cents" }) =>
  defineJob({
    format: new FORMATS[kind]({
      fields: { key: { from: key, type: "string" }, number: { from: number, type: "number" } },
    }),
    map({ value }, emit) {
      emit(value.key, value.number);
    },
    reduce: (a, b) => a + b,
  });
