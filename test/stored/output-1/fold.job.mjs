import job from "./map.job.mjs";

export default {
  ...job,
  map: (record, emit) => job.map(record, ({ n }) => emit(n % 2, Number(n))),
  reduce: (a, b) => a + b,
};
