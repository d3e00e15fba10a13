/** What the lock of an output says of its owner, and when another run may take it over. */
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { JobError } from "../job/errors.ts";

export const RENEW_MS = 3000;
const EXPIRY_MS = 30_000;

export interface Owner {
  host: string;
  pid: number;
  /** Names the machine, its boot and its namespace of process ids, within which alone `pid` means anything. */
  system: string;
  token: string;
}

export function newOwner(): Owner {
  return { host: hostname(), pid: process.pid, system: thisSystem(), token: Math.random().toString(36) };
}

/** Throws unless a lock that was renewed this long ago may be taken over. */
export function checkIsFree(output: string, owner: Owner | undefined, ageMs: number): void {
  if (ageMs >= EXPIRY_MS || (owner && isDead(owner))) return;
  const who = owner ? ` (process ${owner.pid} on ${owner.host})` : "";
  throw new JobError(
    "OUTPUT",
    `${output}: Another run is writing this output${who}. Wait for it to end, or write elsewhere. If it has died, its lock lapses within ${EXPIRY_MS / 1000} s.`,
  );
}

export function lostLock(output: string): JobError {
  const why = `it was removed, or this run was paused for ${EXPIRY_MS / 1000} s and another took over`;
  return new JobError("OUTPUT", `${output}: This run has lost its lock on the output: ${why}. Run it again.`);
}

/** Containers on one host may share its name and not its processes, and machines may share a name too. */
function thisSystem(): string {
  const boot = attempt(() => readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim());
  return [hostname(), boot, attempt(() => readlinkSync("/proc/self/ns/pid"))].join(" ");
}

function isDead({ system, pid }: Owner): boolean {
  try {
    return system === thisSystem() && !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
