/** The progress bar that a job shows on a terminal. */
import { formatSize } from "@inputformat/core";
import type { JobProgress } from "@inputformat/inputformat";
import type { SingleBar } from "cli-progress";

interface ProgressBar {
  update(progress: JobProgress): void;
  /** Removes the bar for good. */
  stop(): void;
}

/** A bar on standard error, if that is a terminal. Without `hasBytes`, it shows only the share that is done. */
export async function progressBar(hasBytes = true): Promise<ProgressBar | undefined> {
  if (!process.stderr.isTTY) return undefined;
  const { default: library } = await import("cli-progress");
  const format = `{bar} {percentage}%  ${hasBytes ? "{done}  {speed}/s  " : ""}{eta_formatted} left`;
  const options = { format, barsize: 24, clearOnComplete: true, gracefulExit: false, linewrap: true };
  let bar: SingleBar | undefined = new library.SingleBar(options, library.Presets.shades_classic);
  const startedAt = performance.now();
  let hasStarted = false;
  return {
    update({ bytes, totalBytes }) {
      const speed = formatSize((bytes * 1000) / (performance.now() - startedAt));
      const fields = { done: `${formatSize(bytes)} of ${formatSize(totalBytes)}`, speed };
      if (hasStarted) bar?.update(bytes, fields);
      else bar?.start(totalBytes, bytes, fields);
      hasStarted = true;
    },
    stop() {
      bar?.stop();
      bar = undefined;
    },
  };
}
