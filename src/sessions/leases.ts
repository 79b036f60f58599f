import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { Failure } from "../failure.ts";
import type { Bus } from "../storage/bus.ts";
import type { Database } from "../storage/database.ts";
import type { SessionEvent } from "./events.ts";
import { Lease, leaseLost } from "./lease.ts";
import { Log } from "./log.ts";
import { apply, emptyState } from "./state.ts";
import {
  type Batch,
  insertSession,
  type Letter,
  nextKey,
  type Owner,
  type Position,
  readLog,
  renewLeases,
  type SessionRow,
  takeLease,
} from "./store.ts";

/** Renewals also fetch the inbox, so this bounds how long a cancel takes when the bus drops it. */
const MAX_RENEWAL_MS = 1_000;
const CACHED_LOG_BYTES = 96 * 1024 * 1024;
export const START: Position = { version: 0, lastSeq: 0 };

export interface Buses {
  /** A channel per session key. */
  events: Bus<SessionEvent>;
  /** Tells a lease's holder that a letter is in the inbox. */
  letters: Bus<{ session: number; letter: Letter }>;
}
export const LETTERS_CHANNEL = "all";

interface CachedLog extends Position {
  log: Log;
  /** The size of the first `measured` entries. */
  bytes: number;
  measured: number;
}

/** Takes, renews and ends this process's leases, and keeps recent logs in memory so that a step reads only what is new. */
export class Leases {
  readonly #database: Database;
  readonly #buses: Buses;
  readonly #seconds: number;
  readonly #logger: Logger;
  /** Each lease, with the time by which it has certainly not expired. */
  readonly #held = new Map<Lease, number>();
  readonly #logs = new LRUCache<number, CachedLog>({ maxSize: CACHED_LOG_BYTES, sizeCalculation: (log) => log.bytes });
  readonly #timer: NodeJS.Timeout;
  readonly #unsubscribe: () => void;
  #renewing = false;

  constructor(database: Database, buses: Buses, seconds: number, logger: Logger) {
    this.#database = database;
    this.#buses = buses;
    this.#seconds = seconds;
    this.#logger = logger;
    this.#timer = setInterval(() => void this.#renew(), Math.min(MAX_RENEWAL_MS, (seconds * 1000) / 3));
    this.#unsubscribe = buses.letters.subscribe(LETTERS_CHANNEL, ({ session, letter }) => {
      for (const lease of this.held) if (lease.row.key === session) lease.receive([letter]);
    });
  }

  get held(): Lease[] {
    return [...this.#held.keys()];
  }

  /** A lease on a new session, which exists from its first write on. A fork starts from `parent.batches`. */
  async create(id: string, owner: string, parent?: { key: number; batches: Batch[] }): Promise<Lease> {
    const { version, lastSeq } = parent?.batches.at(-1) ?? START;
    const key = await nextKey(this.#database);
    const state = emptyState();
    const row = { key, id, owner, state, version, lastSeq, fence: 1, running: true, inbox: [], createdAt: new Date() };
    const cached = emptyLog();
    for (const entry of parent?.batches.flatMap((batch) => batch.entries) ?? []) {
      apply(state, entry);
      cached.log.push(entry);
    }
    const lease = this.#hold(row, cached);
    lease.attach((sql) => insertSession(sql, row, version, parent?.key ?? null));
    return lease;
  }

  /** Undefined if the session is missing, someone else's, or leased. */
  async take(id: string, owner: Owner): Promise<{ lease: Lease; takenOver: boolean } | undefined> {
    const row = await takeLease(this.#database, id, owner, this.#seconds);
    if (!row) return undefined;
    const cached = this.#logs.get(row.key) ?? emptyLog();
    this.#logs.delete(row.key);
    const lease = this.#hold(row, cached);
    try {
      const unread = cached.version < row.version ? await readLog(this.#database, row.key, cached) : [];
      for (const entry of unread.flatMap((batch) => batch.entries)) cached.log.push(entry);
    } catch (error) {
      lease.lose(error);
      throw error;
    }
    return { lease, takenOver: row.takenOver };
  }

  close(): void {
    clearInterval(this.#timer);
    this.#unsubscribe();
    for (const lease of this.held) lease.lose(leaseLost());
  }

  #hold(row: SessionRow, cached: CachedLog): Lease {
    const lease = new Lease(row, cached.log, {
      database: this.#database,
      seconds: this.#seconds,
      publish: (event) => this.#buses.events.publish(String(row.key), event),
      onEnd: (intact) => {
        this.#held.delete(lease);
        if (intact) this.#logs.set(row.key, measure({ ...cached, version: row.version, lastSeq: row.lastSeq }));
      },
    });
    this.#held.set(lease, this.#deadline());
    return lease;
  }

  #deadline(): number {
    return performance.now() + this.#seconds * 1000;
  }

  /** One statement for all leases. One that it misses, being new or just released, is only lost once its time is up. */
  async #renew(): Promise<void> {
    if (this.#renewing || this.#held.size === 0) return;
    this.#renewing = true;
    const [leases, deadline] = [this.held, this.#deadline()];
    try {
      const rows = await renewLeases(
        this.#database,
        leases.map(({ row }) => row),
        this.#seconds,
      );
      const renewed = new Map(rows.map((row) => [`${row.key} ${row.fence}`, row.inbox]));
      for (const lease of leases) {
        const inbox = renewed.get(`${lease.row.key} ${lease.row.fence}`);
        if (!inbox || !this.#held.has(lease)) continue;
        this.#held.set(lease, deadline);
        lease.receive(inbox);
      }
    } catch (error) {
      this.#logger.warn({ cause: error instanceof Failure ? error.message : error }, "could not renew leases");
    } finally {
      this.#renewing = false;
    }
    for (const [lease, until] of this.#held)
      if (until < performance.now() && until !== deadline) lease.lose(leaseLost());
  }
}

function emptyLog(): CachedLog {
  return { ...START, log: new Log(), bytes: 1, measured: 0 };
}

function measure(cached: CachedLog): CachedLog {
  const { entries } = cached.log;
  const added = JSON.stringify(entries.slice(cached.measured)).length;
  return { ...cached, bytes: cached.bytes + added, measured: entries.length };
}
