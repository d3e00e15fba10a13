// Sums cents by city, on every core: inputformat run examples/sales.job.ts orders.csv
import { CsvInputFormat, defineJob } from "inputformat";

export default defineJob({
  format: new CsvInputFormat({ columns: ["city", "cents"] }),
  map({ value }, emit) {
    emit(value.city, Number(value.cents));
  },
  reduce: (a, b) => a + b,
});
