/** The lock by which one run owns an output in an object store. Every write to it is on the condition that no other run has written since. */
import type { FileWriter, StoredFile } from "@inputformat/core";
import { attempt, checkIsFree, lostLock, newOwner, type Owner, RENEW_MS } from "./owner.ts";

export class ObjectLease {
  readonly #writer: FileWriter;
  readonly #path: string;
  readonly #output: string;
  readonly #owner = newOwner();
  /** The lock's tag, as this run last saw it. It is unset once the lock is lost. */
  #tag: string | undefined;
  #renewals = 0;
  #renewing: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(writer: FileWriter, path: string, output: string) {
    this.#writer = writer;
    this.#path = path;
    this.#output = output;
  }

  /** Whether this run held the lock when it last looked. */
  get seemsHeld(): boolean {
    return this.#tag !== undefined;
  }

  /** Takes the lock, or throws. */
  async acquire(): Promise<void> {
    while (this.#tag === undefined) {
      const found = await this.#look();
      if (this.#tag !== undefined) break;
      if (found) checkIsFree(this.#output, ownerOf(found), found.ageMs);
      this.#tag = await this.#write(found?.tag ?? null);
    }
    this.#timer ??= setInterval(() => {
      // A failure only lets the lease run out.
      this.#renewing ??= this.#renew()
        .catch(() => {})
        .finally(() => (this.#renewing = undefined));
    }, RENEW_MS).unref();
  }

  async isHeld(): Promise<boolean> {
    return this.#tag !== undefined && this.#isOwn(await this.#writer.get(this.#path));
  }

  /** Throws if another run has taken the output over. */
  async check(): Promise<void> {
    if (!(await this.isHeld())) throw lostLock(this.#output);
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    await this.#renewing;
    if (await this.isHeld()) await this.#writer.remove(this.#path);
    this.#tag = undefined;
  }

  async #renew(): Promise<void> {
    const tag = this.#tag && (await this.#write(this.#tag));
    if (tag) this.#tag = tag;
    else if (this.#tag) await this.#look();
  }

  /** A write whose answer was lost is refused when it is repeated, so a refusal alone does not show that another run has the lock. */
  async #look(): Promise<StoredFile | undefined> {
    const found = await this.#writer.get(this.#path);
    this.#tag = this.#isOwn(found) ? found?.tag : undefined;
    return found;
  }

  #isOwn(found: StoredFile | undefined): boolean {
    return found !== undefined && ownerOf(found)?.token === this.#owner.token;
  }

  /** Each renewal has other bytes, and so another tag, which fails a takeover that began before it. */
  #write(ifTag: string | null): Promise<string | undefined> {
    const text = JSON.stringify({ ...this.#owner, renewals: this.#renewals++ });
    return this.#writer.put(this.#path, Buffer.from(text), ifTag);
  }
}

function ownerOf({ bytes }: StoredFile): Owner | undefined {
  return attempt(() => JSON.parse(Buffer.from(bytes).toString()));
}
