// Sums the cents by city, and waits 20 ms for each record as a call to a service would.
import { setTimeout as sleep } from "node:timers/promises";
import { CsvInputFormat, defineJob } from "inputformat";

export default ({ concurrency = "1" }) =>
  defineJob({
    format: new CsvInputFormat({ fields: { city: "string", cents: "number" } }),
    concurrency: Number(concurrency),
    async map({ value }, emit) {
      await sleep(20);
      emit(value.city, value.cents);
    },
    reduce: (a, b) => a + b,
  });
