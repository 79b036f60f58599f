import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { rm, statfs, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { Failure } from "../lib/failure.ts";
import { coalesced } from "../lib/timing/deadline.ts";
import { Ticker } from "../lib/timing/ticker.ts";

const MIB = 2 ** 20;
/** Enough for the embedded database to recover, and to record a deletion. */
const RESERVE_BYTES = 48 * MIB;
/** With less than this to spare, the reserve included, the disk counts as full. */
const MIN_SPARE_BYTES = 96 * MIB;
/** A disk with more room than this cannot fill between two looks at it, so it is spared the reserve. */
const AMPLE_BYTES = 10_240 * MIB;
const WATCH_MS = 1_000;

export function diskFull(folder: string): Failure {
  return new Failure(
    "disk_full",
    `The disk that holds ${folder} is full. Nothing that was stored is lost. Delete sessions, run \`baton gc\` or free space there; Baton goes on by itself once ${MIN_SPARE_BYTES / MIB} MiB are free.`,
  );
}

/** Watches the data folder's disk. It keeps a file there in reserve, which it gives up when the disk fills. */
export class Disk {
  /** As last measured. */
  isFull = false;
  readonly measure = coalesced(() => this.#measure());
  readonly #folder: string;
  readonly #log: Logger;
  #watch: Ticker | undefined;
  #onFull = (_failure: Failure): void => {};

  constructor(folder: string, log: Logger) {
    this.#folder = folder;
    this.#log = log;
  }

  /** From now on, calls `stopWork` each time that the disk becomes full, before the reserve is given up. */
  onFull(stopWork: (failure: Failure) => void): void {
    this.#onFull = stopWork;
    this.#watch ??= new Ticker("measure the disk", WATCH_MS, () => this.measure(), this.#log);
  }

  async expectRoom(): Promise<void> {
    await this.measure();
    if (this.isFull) throw diskFull(this.#folder);
  }

  /** Infinity on a file system that does not say. */
  async freeBytes(): Promise<number> {
    const { bavail, bsize, blocks, files, ffree } = await statfs(this.#folder);
    if (files > 0 && ffree === 0) return 0;
    return blocks === 0 ? Number.POSITIVE_INFINITY : bavail * bsize;
  }

  async close(): Promise<void> {
    await this.#watch?.stop();
  }

  async #measure(): Promise<void> {
    const reserve = join(this.#folder, "reserve");
    const [free, hasReserve, wasFull] = [await this.freeBytes(), existsSync(reserve), this.isFull];
    this.isFull = free + (hasReserve ? RESERVE_BYTES : 0) < MIN_SPARE_BYTES;
    if (this.isFull && !wasFull) {
      const failure = diskFull(this.#folder);
      this.#log.error(failure.message);
      this.#onFull(failure);
    }
    if (this.isFull) await rm(reserve, { force: true });
    else if (!hasReserve && free < AMPLE_BYTES)
      await writeFile(reserve, filler()).catch(() => rm(reserve, { force: true }));
  }
}

/** Random, so that a file system which compresses still sets the room aside. */
function* filler(): Generator<Buffer> {
  for (let written = 0; written < RESERVE_BYTES; written += MIB) yield randomBytes(MIB);
}
