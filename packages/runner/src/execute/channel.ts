/** A worker's link to the calling thread, for one run. It gathers events into messages, and pauses a task that is too far ahead. */
import type { MessagePort } from "node:worker_threads";
import { errorFromData } from "../job/errors.ts";
import { Condition } from "./condition.ts";
import type { Ask, Counts, TaskEvent, TaskLink } from "./executor.ts";
import { CREDIT, encodeEvents, type FromWorker, type ToWorker } from "./protocol.ts";

/** Small events wait until they fill a message of about this size. */
const MESSAGE_BYTES = 2 ** 15;
const BAD_RECORD_BYTES = 256;

export class Channel implements TaskLink {
  readonly #port: MessagePort;
  /** The events that have not been posted yet. */
  readonly #waiting: TaskEvent[] = [];
  #waitingBytes = 0;
  /** The bytes that were posted and have not been taken. */
  #unackedBytes = 0;
  #questions = 0;
  readonly #answers = new Map<number, ToWorker & { type: "answer" }>();
  readonly #hasMessage = new Condition();
  /** How many waits there are for a message, and for the job. */
  readonly #waits = { message: 0, job: 0 };
  #isCancelled = false;

  constructor(port: MessagePort) {
    this.#port = port;
  }

  /** A message for each bad record would cost ten times the record, so those and the output between them go together. */
  async send(event: TaskEvent): Promise<void> {
    if (this.#isCancelled) return;
    const isFirst = this.#waitingBytes === 0;
    this.#waiting.push(event);
    // A seam matters only to what follows it, and so goes with that.
    if ("seam" in event) return;
    this.#waitingBytes += weightOf(event);
    if (this.#waitingBytes >= MESSAGE_BYTES) this.flush();
    else if (isFirst) setImmediate(() => this.flush());
    if (this.#unackedBytes > CREDIT) await this.waitForCredit();
  }

  progress(counts: Counts): void {
    this.post({ type: "progress", counts });
  }

  readonly ask = (async (name, ...args) => {
    const id = this.#questions++;
    this.post({ type: "question", id, name, args });
    await this.#waitUntil(() => this.#answers.has(id));
    const answer = this.#answers.get(id);
    this.#answers.delete(id);
    if (!answer) throw new Error("cancelled");
    if (answer.error) throw errorFromData(answer.error);
    return answer.value;
  }) as Ask;

  receive(message: ToWorker): void {
    if (message.type === "taken") this.#unackedBytes -= message.size;
    if (message.type === "answer") this.#answers.set(message.id, message);
    this.#hasMessage.notify();
  }

  post(message: FromWorker, transfer?: ArrayBuffer[]): void {
    this.flush();
    this.#port.postMessage(message, transfer);
  }

  postResult(result: Uint8Array): void {
    this.#unackedBytes += result.length;
    this.post({ type: "done", result });
  }

  flush(): void {
    if (this.#waiting.length === 0) return;
    const encoded = encodeEvents(this.#waiting.splice(0));
    this.#waitingBytes = 0;
    this.#unackedBytes += encoded.bytes.length;
    this.#port.postMessage(encoded, encoded.type === "bytes" ? [encoded.bytes.buffer as ArrayBuffer] : []);
  }

  /** Ends every wait for a message. */
  cancel(): void {
    this.#isCancelled = true;
    this.#hasMessage.notify();
  }

  waitForCredit(): Promise<void> {
    return this.#waitUntil(() => this.#unackedBytes <= CREDIT);
  }

  whileWorking<T>(work: () => Promise<T>): Promise<T> {
    return this.#during("job", work);
  }

  #waitUntil(isTrue: () => boolean): Promise<void> {
    return this.#during("message", async () => {
      while (!isTrue() && !this.#isCancelled) await this.#hasMessage.wait();
    });
  }

  /** While only the job is waited for, the port does not keep the thread alive. So an empty event loop shows that the job is stuck, or done. */
  async #during<T>(wait: "message" | "job", work: () => Promise<T>): Promise<T> {
    const count = (change: number): void => {
      this.#waits[wait] += change;
      if (this.#waits.job > 0 && this.#waits.message === 0) this.#port.unref();
      else this.#port.ref();
    };
    count(1);
    try {
      return await work();
    } finally {
      count(-1);
    }
  }
}

/** About how much of a message an event fills. Any but a bad record or encoded output fills it, and so is posted at once. */
function weightOf(event: TaskEvent): number {
  if ("badRecord" in event) return BAD_RECORD_BYTES + (event.badRecord.bytes?.length ?? 0);
  return "output" in event && !Array.isArray(event.output) ? event.output.length : MESSAGE_BYTES;
}
