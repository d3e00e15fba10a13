import { defineJob } from "inputformat";

export default defineJob({
  map({ value }, emit) {
    const fields = value.split("\t");
    emit(fields[3], Number(fields[6]));
  },
  reduce: (a, b) => a + b,
});
