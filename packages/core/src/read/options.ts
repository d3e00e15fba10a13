/** The options of a read. */
import type { InputError } from "../base/errors.ts";
import type { NoticeHandler, UnfinishedPart } from "../base/notices.ts";
import type { FileSystem } from "../fs/file-system.ts";
import type { Position } from "./position.ts";

/** The type that a file gives a column, if any, in a form that only output formats look into. */
export type TypeOfColumn = (name: string) => unknown;

/** Options for reading one split. */
export interface ReadOptions {
  /** Use this file system, in place of the one that the path's scheme names. */
  fs?: FileSystem;
  signal?: AbortSignal;
  /** Takes each bad record, in order, so that the read goes on. Throw to end it. */
  onBadRecord?(error: InputError): unknown;
  /** Takes a fault that ends the read of one file, so that the read goes on with the next. */
  onBadFile?(error: InputError): unknown;
  /** Told the names of a table's columns, in order, before its records. It is told even if there are none. */
  onColumns?(names: readonly string[], path: string, typeOf?: TypeOfColumn): void;
  /** Takes each notice. Default: the first of each code is a process warning. */
  onNotice?: NoticeHandler;
  /** How many bytes are scanned at once. It never changes the records. Default: 120 KiB. */
  chunkSize?: number;
  /** Goes on after this `position` of an earlier reader. */
  from?: Position;
  /** Takes the place of the notice `UNFINISHED_RECORD`, and is told how many bytes were left out. */
  onUnfinished?(part: UnfinishedPart): unknown;
}
