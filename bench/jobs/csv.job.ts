import { CsvInputFormat, defineJob } from "inputformat";

export default ({ columns }: { columns?: string }) =>
  defineJob({
    format: new CsvInputFormat({ columns: columns?.split(",") }),
    map({ value }, emit) {
      emit(value.city, Number(value.cents));
    },
    reduce: (a, b) => a + b,
  });
