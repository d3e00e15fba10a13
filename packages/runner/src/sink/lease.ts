/**
 * The lock by which one run owns an output on a disk. It is a file that its owner renews, so that another run can take it over
 * from one that has died, also on another machine. Ages are told by the disk's own clock, since those of machines differ.
 */
import {
  closeSync,
  fstatSync,
  fsync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { attempt, checkIsFree, lostLock, newOwner, type Owner, RENEW_MS } from "./owner.ts";

/** The leases that are held. They are released even if a job ends the process. */
const held = new Set<Lease>();

function releaseAll(): void {
  for (const lease of held) lease.release();
}

export class Lease {
  readonly #path: string;
  readonly #output: string;
  readonly #text: string;
  readonly #descriptor: number;
  readonly #timer: NodeJS.Timeout;
  readonly #onRelease: () => void;

  /** Takes the lock at `path` for an `output`, or throws. `onRelease` clears away what the owner has left unfinished. */
  constructor(path: string, output: string, onRelease: () => void = () => {}) {
    this.#path = path;
    this.#output = output;
    this.#text = JSON.stringify(newOwner());
    this.#descriptor = acquire(path, this.#text, output);
    this.#onRelease = onRelease;
    this.#timer = setInterval(() => this.#renew(), RENEW_MS).unref();
    if (held.size === 0) process.on("exit", releaseAll);
    held.add(this);
  }

  get isHeld(): boolean {
    return attempt(() => readFileSync(this.#path, "utf8")) === this.#text;
  }

  /** Throws if another run has taken the output over. */
  check(): void {
    if (!this.isHeld) throw lostLock(this.#output);
  }

  release(): void {
    if (!held.delete(this)) return;
    if (held.size === 0) process.off("exit", releaseAll);
    clearInterval(this.#timer);
    attempt(this.#onRelease);
    attempt(() => closeSync(this.#descriptor));
    if (this.isHeld) attempt(() => rmSync(this.#path));
  }

  /** A write through the descriptor cannot touch the lock of a later owner. A failure only lets the lease run out. */
  #renew(): void {
    attempt(() => writeSync(this.#descriptor, this.#text, 0));
    fsync(this.#descriptor, () => {});
  }
}

/**
 * Makes the lock, and gives its descriptor. Of several runs that find an expired one, only one may replace it. So each
 * first takes a second lock in this same way, and then renames that into place.
 */
function acquire(path: string, text: string, output: string): number {
  try {
    return create(path, text);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  const next = `${path}+`;
  const descriptor = acquire(next, text, output);
  let isOurs = false;
  try {
    const owner = attempt((): Owner => JSON.parse(readFileSync(path, "utf8")));
    const renewedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
    if (renewedAt !== undefined) {
      checkIsFree(output, owner, fstatSync(descriptor).mtimeMs - renewedAt);
      renameSync(next, path);
      isOurs = true;
      return descriptor;
    }
  } finally {
    if (!isOurs) {
      closeSync(descriptor);
      rmSync(next, { force: true });
    }
  }
  // Its owner has just released it.
  return acquire(path, text, output);
}

function create(path: string, text: string): number {
  const descriptor = openSync(path, "wx");
  try {
    writeSync(descriptor, text);
    return descriptor;
  } catch (error) {
    closeSync(descriptor);
    rmSync(path);
    throw error;
  }
}
