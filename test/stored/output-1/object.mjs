import { runJob } from "inputformat";
import job from "./map.job.mjs";

await runJob(job, "rows.csv", { out: "object", maxSize: 8, resume: true });
