/** Frees large buffers at once. V8 leaves one that has lived for long until a full collection, and tens of megabytes pile up before that. */
import { MessageChannel, type MessagePort } from "node:worker_threads";

const LEAST_BYTES = 2 ** 16;

let closedPort: MessagePort | undefined;

/** Empties `bytes` for good, unless they are few or only a part of their buffer. Whatever is transferred to a closed port is dropped. */
export function free(bytes: Uint8Array): void {
  if (bytes.length < LEAST_BYTES || !hasOwnBuffer(bytes)) return;
  if (!closedPort) {
    closedPort = new MessageChannel().port1;
    closedPort.close();
  }
  closedPort.postMessage(undefined, [bytes.buffer as ArrayBuffer]);
}

/** Whether bytes can be transferred, which takes all of their buffer. */
export function hasOwnBuffer(bytes: Uint8Array): boolean {
  return bytes.length === bytes.buffer.byteLength;
}
