import { appendFileSync, existsSync } from "node:fs";
import { CsvInputFormat } from "inputformat";

export default {
  format: new CsvInputFormat(),
  onBadRecord() {},
  map({ value }, emit) {
    if (value.n === "5" && !existsSync("go")) throw new Error("not yet");
    appendFileSync("mapped", value.n);
    emit(value);
  },
};
