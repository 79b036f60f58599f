import { dirname } from "node:path";
import { Worker } from "node:worker_threads";
import { Mutex } from "async-mutex";
import type { Logger } from "pino";
import { Failure, messageOf } from "../lib/failure.ts";
import { built } from "../lib/runtime/package.ts";
import { DISK_FULL, type Transaction } from "./database.ts";
import { type Disk, diskFull } from "./disk.ts";
import type { Answer, Statement } from "./thread.ts";

/** Recovery writes a new segment of the write-ahead log, and the pages that the old ones describe. */
const ROOM_TO_START_BYTES = 24 * 2 ** 20;
/** The thread makes little garbage, and V8 would set 48 MB aside for it. */
const YOUNG_MB = 3;
const RESTART_PAUSE_MS = 1_000;

type Result = Exclude<Answer, { kind: "notification" }>;

/**
 * The embedded Postgres, for one user at a time. After a panic, such as a log that cannot be written, PGlite spins for
 * ever or answers with no rows. So its thread is ended, and a new one recovers as after a crash.
 */
export class Backend {
  uses = 0;
  readonly #folder: string;
  readonly #disk: Disk;
  readonly #log: Logger;
  readonly #turn = new Mutex();
  readonly #statements = new Mutex();
  readonly #listeners = new Map<string, (payload: string) => void>();
  readonly #connection: Transaction = {
    script: async (text) => void (await this.#run({ text })),
    // `Row` is the caller's word for what its own SQL returns.
    query: <Row>(text: string, values?: unknown[]) => this.#run({ text, values }) as Promise<Row[]>,
  };
  #thread: Worker | undefined;
  #settle = (_result: Result): void => {};
  #down: { failure: Failure; until: number } | undefined;

  constructor(folder: string, disk: Disk, log: Logger) {
    this.#folder = folder;
    this.#disk = disk;
    this.#log = log;
  }

  /** If `work` throws, whatever transaction it began is rolled back. */
  use<T>(work: (connection: Transaction) => Promise<T>): Promise<T> {
    return this.#turn.runExclusive(async () => {
      this.uses += 1;
      if (!this.#thread) await this.#start();
      return work(this.#connection).catch(async (error: unknown) => {
        await this.#connection.script("rollback").catch(() => {});
        throw error;
      });
    });
  }

  async listen(channel: string, listener: (payload: string) => void): Promise<{ close(): Promise<void> }> {
    this.#listeners.set(channel, listener);
    await this.use((connection) => connection.script(`listen ${channel}`));
    return { close: async () => void this.#listeners.delete(channel) };
  }

  close(): Promise<void> {
    return this.#turn.runExclusive(async () => {
      // Closing writes a checkpoint. Without room for that, the next start recovers instead.
      if (this.#thread && (await this.#hasRoom())) await this.#run(null);
      await this.#fall(new Failure("shutting_down", "The database is closed."), Number.POSITIVE_INFINITY);
    });
  }

  #run(statement: Statement): Promise<unknown[]> {
    return this.#statements.runExclusive(async () => {
      if (!this.#thread) throw this.#down?.failure;
      this.#thread.postMessage(statement);
      const result = await this.#result();
      if (result.kind === "rows") return result.rows;
      const { message, code, fatal } = result;
      const full =
        code === DISK_FULL ? await this.#disk.measure().then(() => diskFull(dirname(this.#folder))) : undefined;
      if (!fatal) throw full ?? Object.assign(new Error(message), { code });
      this.#log.error({ cause: message }, "the embedded database stopped, and will be started again");
      throw await this.#fall(full ?? this.#unavailable(message), 0);
    });
  }

  /** The thread keeps the process alive only while an answer is awaited. */
  #result(): Promise<Result> {
    const thread = this.#thread;
    thread?.ref();
    return new Promise<Result>((resolve) => {
      this.#settle = resolve;
    }).finally(() => thread?.unref());
  }

  async #start(): Promise<void> {
    if (this.#down && Date.now() < this.#down.until) throw this.#down.failure;
    if (!(await this.#hasRoom())) throw await this.#fall(diskFull(dirname(this.#folder)), 0);
    const thread = new Worker(built("src/storage/thread.ts"), {
      workerData: this.#folder,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB },
    });
    this.#thread = thread;
    thread.on("message", (answer: Answer) => {
      if (answer.kind === "notification") this.#listeners.get(answer.channel)?.(answer.payload);
      else this.#settle(answer);
    });
    thread.on("error", (error) => {
      this.#settle({ kind: "error", message: messageOf(error), fatal: true });
      void this.#fall(this.#unavailable(messageOf(error)), RESTART_PAUSE_MS);
    });
    if ((await this.#result()).kind === "error") throw this.#down?.failure;
    for (const channel of this.#listeners.keys()) await this.#run({ text: `listen ${channel}` });
  }

  async #hasRoom(): Promise<boolean> {
    await this.#disk.measure();
    return (await this.#disk.freeBytes()) >= ROOM_TO_START_BYTES;
  }

  async #fall(failure: Failure, pauseMs: number): Promise<Failure> {
    const thread = this.#thread;
    this.#thread = undefined;
    this.#down = { failure, until: Date.now() + pauseMs };
    await thread?.terminate();
    return failure;
  }

  #unavailable(cause: string): Failure {
    const cure = "Check that the folder can be written, or restore it from a backup.";
    return new Failure("database_unavailable", `The embedded database in ${this.#folder} failed: ${cause}. ${cure}`);
  }
}
