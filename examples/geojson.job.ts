// Counts the features of a GeoJSON file by geometry: inputformat run examples/geojson.job.ts map.geojson
import { defineJob, JsonInputFormat } from "inputformat";

interface Feature {
  geometry: { type: string } | null;
}

export default defineJob({
  format: new JsonInputFormat<Feature>({ select: "features" }),
  map({ value }, emit) {
    emit(value.geometry?.type ?? "none", 1);
  },
  reduce: (a, b) => a + b,
});
