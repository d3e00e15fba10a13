import { defineJob, JsonInputFormat } from "inputformat";

export default defineJob({
  format: new JsonInputFormat<{ city: string; cents: number }>(),
  map({ value }, emit) {
    emit(value.city, value.cents);
  },
  reduce: (a, b) => a + b,
});
