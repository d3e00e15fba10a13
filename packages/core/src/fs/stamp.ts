/**
 * Tools such as `rsync -t` and `cp -p` replace a file and keep its size and modification time.
 * They cannot keep its inode and its change time, so a stamp holds those. A copy on another
 * machine has its own, so a stamp also names the machine, and counts only there.
 */
import { readFileSync, readlinkSync, type Stats } from "node:fs";
import { hostname } from "node:os";
import { crc32 } from "node:zlib";

/** A stamp packs the mode, owner, group and count of links into one number. A new link moves that by 1, and the others by `STEP` or more. */
const STEP = 31;

let machine: string | undefined;

export function stampOf({ ino, ctimeMs, mode, uid, gid, nlink }: Stats): string {
  machine ??= crc32(describeMachine()).toString(36);
  const attributes = (((mode * STEP + uid) * STEP + gid) * STEP + nlink) % 2 ** 30;
  // Joining makes one flat string, which takes less memory in a long listing than a template would.
  return [machine, ino, Math.round(ctimeMs * 1000), attributes].join(":");
}

/** Whether two stamps may be of the same content. */
export function isSameStamp(a: string | undefined, b: string | undefined): boolean {
  if (a === b || a === undefined || b === undefined) return true;
  const [first, second] = [a.split(":"), b.split(":")];
  const [sameMachine, sameInode] = first.map((field, index) => field === second[index]);
  // A hard link, as backups make, moves the change time and leaves the content alone. So does a new
  // mode or owner, but `cp -p` sets those as it overwrites a file, and nothing tells the two apart.
  const distance = Math.abs(Number(first[3]) - Number(second[3]));
  return !sameMachine || (sameInode && distance > 0 && distance < STEP);
}

/** The part of a stamp that outlasts a boot, after which its machine has a new name. */
export function withoutMachine(stamp: string): string {
  return stamp.slice(stamp.indexOf(":") + 1);
}

/** Cloned machines can share a host name, and containers share a kernel, so on Linux the boot id and the mounts count too. */
function describeMachine(): string {
  try {
    return hostname() + readFileSync("/proc/sys/kernel/random/boot_id") + readlinkSync("/proc/self/ns/mnt");
  } catch {
    return hostname();
  }
}
