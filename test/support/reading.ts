import assert from "node:assert";
import { InputError, readRecords } from "inputformat";
import { memoryFs } from "./files.ts";

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export async function valuesOf(format, content, path = "/input", options = {}) {
  return (await collect(readRecords(format, path, { fs: memoryFs(content), ...options }))).map(
    ({ value }) => value,
  );
}

/** All that readers give in turn, up to the first error: `{ records, bad, error }`. */
async function outcome(readers, takesBad) {
  const result = { records: [], bad: [], error: undefined };
  const onBadRecord = takesBad
    ? ({ code, offset, bytes }) => result.bad.push({ code, offset, bytes, after: result.records.length })
    : undefined;
  try {
    for (const open of readers) {
      for await (const batch of open({ onBadRecord }).batches()) {
        for (const { key, value } of batch) result.records.push([key, value]);
      }
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    result.error = error.message;
  }
  return result;
}

export function readWhole(format, path, { takesBad = false, ...options } = {}) {
  return outcome([(more) => readRecords(format, path, { ...options, ...more })], takesBad);
}

/** Reads splits that have been through JSON. */
export function readSplits(format, splits, { takesBad = false, ...options } = {}) {
  const readers = JSON.parse(JSON.stringify(splits)).map(
    (split) => (more) => format.createRecordReader(split, { ...options, ...more }),
  );
  return outcome(readers, takesBad);
}

/** Hand-built splits between cuts. */
export function cutAt(path, size, cuts) {
  const edges = [0, ...cuts.toSorted((a, b) => a - b), size];
  return edges
    .slice(1)
    .map((end, index) => ({ path, start: edges[index], length: end - edges[index], hosts: [] }));
}

/**
 * Holds random cuts, plans, chunk sizes and a stream to the sequential read: the same keys, values,
 * bad records in the same places among them, and first error. Returns what they all gave.
 */
export async function assertAnyCutsAgree(format, content, { below, pick, list }, path = "/input") {
  const bytes = Buffer.from(content);
  const size = bytes.length;
  const base = { fs: memoryFs(bytes), takesBad: below(3) === 0, onNotice() {} };
  const whole = await readWhole(format, path, base);
  const options = () => ({
    ...base,
    chunkSize: pick(size > 5000 ? [700, 4096, 65536] : [1, 2, 7, 64, 65536]),
  });
  const cuts = size ? list(8, () => below(size + 1)) : [];
  assert.deepStrictEqual(await readSplits(format, cutAt(path, size, cuts), options()), whole);
  const maxSize = 1 + Math.floor(size / (2 + below(20)));
  const planned = await format.getSplits(path, { fs: base.fs, maxSize });
  assert.deepStrictEqual(await readSplits(format, planned, options()), whole);
  if (path === "/input") {
    const streamed = await readWhole(format, inPieces(bytes, 1 + below(size + 1)), options());
    assert.deepStrictEqual({ ...streamed, error: streamed.error?.replace(/^-/, path) }, whole);
  }
  return whole;
}

export async function* inPieces(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}
