/** The one reader of files. It delivers what a unit finds, in order: records, bad records and notices, with their lines and positions. */
import { type InputError, publicPath } from "../base/errors.ts";
import { type NoticeHandler, warnOnce } from "../base/notices.ts";
import { LineCounter } from "../content/lines.ts";
import { Batch, RangedBatch } from "./batch.ts";
import { CONSUMED, type Consumer } from "./consumer.ts";
import { contextOf } from "./context.ts";
import { LineFinder } from "./line-finder.ts";
import { locate } from "./locate.ts";
import type { ReadOptions } from "./options.ts";
import { type Position, RunPlaces } from "./position.ts";
import type { Feed, InputRecord, LineOf, Origin, RecordSource } from "./record-reader.ts";
import type { Unit } from "./unit.ts";

type Opened<K, V> = Unit<K, V> | undefined;

export class UnitFeed<K, V> implements Feed<K, V>, Origin<K, V> {
  #open: () => Opened<K, V> | Promise<Opened<K, V>>;
  readonly #options: ReadOptions;
  #opening: Promise<void> | undefined;
  #unit: Opened<K, V>;
  /** The batch is made when the unit has opened. */
  #batch!: Batch<K, V>;
  /** Where the latest step started. Only a reader with `#places` notes it. */
  #checkpoint: Position["checkpoint"];
  /** How many of that step's records have been taken. */
  #taken = 0;
  readonly #places: RunPlaces<InputRecord<K, V>> | undefined;
  #onNotice: NoticeHandler | undefined;
  #closing: Promise<void> | undefined;
  #lines: LineFinder | undefined;

  /** `open` is called at the first read. It gives `undefined` if there can be no record. */
  constructor(open: () => Opened<K, V> | Promise<Opened<K, V>>, options: ReadOptions) {
    this.#open = open;
    this.#options = options;
    this.#places = contextOf(options).skipsPositions ? undefined : new RunPlaces();
  }

  /** Goes on to another unit, once this has been closed. Gives `false` if it keeps positions, which are of one file. */
  reopen(open: () => Opened<K, V> | Promise<Opened<K, V>>): boolean {
    if (this.#places) return false;
    this.#open = open;
    this.#opening = this.#unit = this.#closing = this.#lines = undefined;
    return true;
  }

  get origin(): this {
    return this;
  }

  get progress(): number {
    return this.#unit?.progress ?? 0;
  }

  async next(consumer?: Consumer): Promise<InputRecord<K, V>[] | undefined> {
    const unit = this.#unit ?? this.#start() ?? (await this.#opening?.then(() => this.#unit));
    if (!unit) return undefined;
    this.#batch.offer(consumer);
    try {
      return await this.#deliver(unit, this.#batch);
    } catch (error) {
      const { path, content, isText } = unit;
      const keyAt = (offset: number): number => this.#batch.keyAt(offset);
      throw await locate(error, {
        path,
        stored: content?.stored,
        isText,
        signal: this.#options.signal,
        keyAt,
      });
    }
  }

  poll(consumer?: Consumer): InputRecord<K, V>[] | undefined {
    const unit = this.#unit ?? this.#start();
    if (!unit) return undefined;
    const batch = this.#batch;
    batch.offer(consumer);
    try {
      while (!batch.hasFault) {
        const records = batch.take() as InputRecord<K, V>[] | undefined;
        if (records && !(records === CONSUMED && unit.isInMemory)) return records;
        if (unit.isFinished && unit.isInMemory) {
          this.close();
          return [];
        }
        if (unit.isFinished || !unit.stepInMemory?.(batch)) break;
      }
    } catch (error) {
      batch.failure = { error };
    }
    return undefined;
  }

  async lineOf(record: InputRecord<K, V>): Promise<number | undefined> {
    return this.keepLines([record])?.(record);
  }

  keepLines(records: InputRecord<K, V>[]): LineOf<K, V> | undefined {
    const bytes = this.#unit?.isText && this.#batch.keysAreOffsets ? this.#unit.content?.bytes : undefined;
    if (!bytes) return undefined;
    const [from, to] = [records[0].key as number, records[records.length - 1].key as number];
    if (bytes.isSeekable) {
      const lines = this.#lineFinder();
      return ({ key }) => lines.lineAt(key as number);
    }
    // A stream drops its bytes, and cannot be read again.
    const first = bytes.lineInMemory(from);
    const kept = Buffer.from(bytes.view(from, to - from));
    return async ({ key }) =>
      first && first - 1 + new LineCounter().add(kept.subarray(0, (key as number) - from)).line;
  }

  async withLine(error: InputError): Promise<InputError> {
    if (contextOf(this.#options).leavesLines) return error;
    const known = this.lineOfBad(error);
    const line = known === 0 ? await this.#lineFinder().lineAt((error.offset ?? 0) + error.distance) : known;
    return line === undefined ? error : error.at({ line, isSetAside: true });
  }

  positionAfter(record: InputRecord<K, V>): Position | undefined {
    const { path, version, isCut } = this.#unit as Unit<K, V>;
    const place = version && this.#places?.placeOf(record);
    if (!place) return undefined;
    const at = isCut ? this.#batch.keyAt(place.offset) : 0;
    return {
      path: publicPath(path),
      version,
      at,
      ...place,
      ...(this.#checkpoint && { checkpoint: this.#checkpoint }),
    };
  }

  nextPiece(): boolean {
    return this.#unit?.nextPiece?.() ?? false;
  }

  lineOfBad({ offset, distance }: InputError): number | undefined {
    const { content, isText } = this.#unit as Unit<K, V>;
    if (!content || !isText || offset === undefined) return undefined;
    const { start, bytes } = content;
    return bytes.lineInMemory((offset || start) + distance) ?? (bytes.isSeekable ? 0 : undefined);
  }

  sourceOf(record: InputRecord<K, V>): RecordSource | undefined {
    const batch = this.#batch;
    const { offset, end } = batch instanceof RangedBatch ? batch.rangeOf(record) : {};
    if (offset === undefined) return undefined;
    const bytes = end === undefined ? undefined : this.#unit?.content?.bytes.view(offset, end - offset);
    return { offset: batch.keyAt(offset), end, bytes };
  }

  close(): Promise<void> {
    // `poll` may have started to open a unit that nobody has waited for.
    this.#closing ??=
      this.#unit?.close() ?? Promise.resolve(this.#opening).then(() => this.#unit?.close(), ignore);
    return this.#lines ? this.#lines.close().then(() => this.#closing) : this.#closing;
  }

  #lineFinder(): LineFinder {
    const { path, version } = this.#unit as Unit<K, V>;
    this.#lines ??= new LineFinder({ path, version }, this.#options);
    return this.#lines;
  }

  /** Starts to open the unit, once, and gives it if that needed no waiting. */
  #start(): Opened<K, V> {
    if (this.#opening) return undefined;
    const opened = this.#open();
    if (opened && !(opened instanceof Promise)) return this.#adopt(opened);
    this.#opening = Promise.resolve(opened).then((unit) => void (unit && this.#adopt(unit)));
    this.#opening.catch(ignore);
    return undefined;
  }

  #adopt(unit: Unit<K, V>): Unit<K, V> {
    const { onBadRecord, from } = this.#options;
    const { keepsRanges, census } = contextOf(this.#options);
    // A bad record before a position has been dealt with, so only `#deliver` can tell whether one ends the read.
    const takesBadRecords = onBadRecord !== undefined || from !== undefined;
    const start = unit.content?.start ?? 0;
    this.#batch = new (keepsRanges ? RangedBatch : Batch)<K, V>(
      publicPath(unit.path),
      start,
      takesBadRecords,
      census,
    );
    this.#unit = unit;
    return unit;
  }

  /** Gives the next run of records. A bad record is reported only when the records before it have been taken. */
  async #deliver(unit: Unit<K, V>, batch: Batch<K, V>): Promise<InputRecord<K, V>[] | undefined> {
    const { from, onBadRecord } = this.#options;
    while (true) {
      for (const notice of batch.notices.splice(0)) {
        this.#onNotice ??= this.#options.onNotice ?? warnOnce();
        await this.#onNotice(notice);
      }
      const next = batch.take();
      if (Array.isArray(next)) {
        const records = this.#places ? this.#place(next, unit, this.#places) : next;
        if (records.length > 0 || records === CONSUMED) return records;
      } else if (next) {
        const offset = next.offset ?? 0;
        if (from && offset <= from.offset && !this.#places?.hasPassed(from)) continue;
        if (!onBadRecord) throw next.at({ canBeSkipped: true });
        await onBadRecord(await this.withLine(next.at({ path: unit.path, offset: batch.keyAt(offset) })));
      } else if (unit.isFinished) {
        return undefined;
      } else {
        try {
          if (this.#places) this.#checkpoint = unit.checkpoint?.();
          this.#taken = 0;
          await unit.step(batch);
        } catch (error) {
          batch.failure = { error };
        }
      }
    }
  }

  /** Notes where a run's records are, and leaves out those up to the position that the read goes on from. */
  #place(
    run: InputRecord<K, V>[],
    { content }: Unit<K, V>,
    places: RunPlaces<InputRecord<K, V>>,
  ): InputRecord<K, V>[] {
    const { offsets, keysAreOffsets } = this.#batch;
    const first = this.#taken;
    const stepStart = this.#checkpoint?.offset ?? 0;
    const start = content?.start ?? 0;
    this.#taken += run.length;
    places.add(run, (index) =>
      keysAreOffsets ? (run[index].key as number) || start : (offsets[first + index] ?? stepStart),
    );
    const count = this.#options.from ? places.countUpTo(this.#options.from) : 0;
    return count > 0 ? run.slice(count) : run;
  }
}

function ignore(): void {}
