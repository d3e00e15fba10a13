/** Gathers the notices of a command, to print each code once, at the end, with its total. */
import type { Notice } from "@inputformat/inputformat";
import { notify } from "./report.ts";

const totals = new Map<string, Notice>();

export function addNotice(notice: Notice): void {
  const first = totals.get(notice.code);
  totals.set(notice.code, first ? { ...first, count: first.count + notice.count } : notice);
}

export function printNotices(): void {
  for (const { code, message, count } of totals.values())
    notify(`${message} (${code}${count > 1 ? `, ${count} in all` : ""})`);
  totals.clear();
}
