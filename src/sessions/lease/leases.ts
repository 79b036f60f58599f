import { LRUCache } from "lru-cache";
import { newId } from "../../lib/ids.ts";
import { Ticker } from "../../lib/timing/ticker.ts";
import type { Database } from "../../storage/database.ts";
import type { Caller } from "../keys/caller.ts";
import { expectRoomFor, MAX_LOG_CHARS } from "../keys/memory.ts";
import { Log } from "../log/log.ts";
import { apply, emptyState } from "../log/state.ts";
import { type Batch, readLog } from "../log/tables/batches.ts";
import {
  insertSession,
  leaseLost,
  nextKey,
  type Position,
  renewLeases,
  returnLease,
  type SessionRow,
  START,
  takeLease,
  uidOf,
} from "../log/tables/store.ts";
import { EVERYONE, type Services } from "../services.ts";
import { keepHot } from "./hot-state.ts";
import { Lease } from "./lease.ts";

/** Renewals also fetch the inbox, so this bounds how long a cancel takes when the bus drops it. */
const MAX_RENEWAL_MS = 1_000;
const CACHED_LOG_CHARS = Math.min(96 * 2 ** 20, MAX_LOG_CHARS);
/** Another replica may delete a session, and its log should not stay here for long after that. */
const CACHED_LOG_MS = 120_000;

interface CachedLog extends Position {
  log: Log;
  chars: number;
}

/** Takes, renews and ends this process's leases, and keeps recent logs in memory so that a step reads only what is new. */
export class Leases {
  readonly #services: Services;
  readonly #database: Database;
  readonly #seconds: number;
  readonly #replica = newId();
  /** Each lease, with the time by which it has certainly not expired. */
  readonly #held = new Map<Lease, number>();
  readonly #logs = new LRUCache<number, CachedLog>({
    maxSize: CACHED_LOG_CHARS,
    sizeCalculation: (log) => log.chars + 1,
    ttl: CACHED_LOG_MS,
    ttlAutopurge: true,
  });
  readonly #renewal: Ticker;
  readonly #unsubscribe: () => void;

  constructor(services: Services) {
    this.#services = services;
    this.#database = services.database;
    this.#seconds = services.settings.leaseSeconds;
    const everyMs = Math.min(MAX_RENEWAL_MS, (this.#seconds * 1000) / 3);
    this.#renewal = new Ticker("renew leases", everyMs, () => this.#renew(), services.logger);
    this.#unsubscribe = services.buses.changes.subscribe(EVERYONE, () => this.#renewal.now());
  }

  get held(): Lease[] {
    return [...this.#held.keys()];
  }

  /** A lease on a new session, which exists from its first write on. A fork starts from `parent.batches`. */
  async create(id: string, owner: string, parent?: { key: number; batches: Batch[] }): Promise<Lease> {
    const { version, lastSeq } = parent?.batches.at(-1) ?? START;
    const key = await nextKey(this.#services.lineOf(owner));
    const state = emptyState();
    const logChars = parent?.batches.reduce((sum, { chars }) => sum + chars, 0) ?? 0;
    const blank = { fence: 1, running: true, shadowed: false, inbox: [], createdAt: new Date() };
    const row = { key, id, owner, state, version, lastSeq, logChars, ...blank };
    this.#expectRoomFor(row);
    const cached = { ...emptyLog(), chars: logChars };
    for (const entry of parent?.batches.flatMap((batch) => batch.entries) ?? []) {
      apply(state, entry);
      cached.log.push(entry);
    }
    const lease = this.#hold(row, cached);
    // Nobody can take over what is not stored, however long its first write waits for its turn.
    this.#held.set(lease, Number.POSITIVE_INFINITY);
    lease.attach((sql) => {
      if (lease.isHeld) this.#held.set(lease, this.#deadline());
      return insertSession(sql, { ...row, version, logChars }, parent?.key);
    });
    return lease;
  }

  /** Undefined if the session is missing, someone else's, or leased. */
  async take(address: string, caller: Caller): Promise<{ lease: Lease; takenOver: boolean } | undefined> {
    const row = await takeLease(this.#services.lineOf(caller.name), address, caller, this.#seconds);
    if (!row) return undefined;
    const line = this.#services.lineOf(row.owner);
    try {
      this.#expectRoomFor(row);
    } catch (error) {
      await returnLease(line, row);
      throw error;
    }
    const cached = this.#logs.get(row.key) ?? emptyLog();
    this.#logs.delete(row.key);
    const lease = this.#hold(row, cached);
    try {
      for await (const { entries, chars } of cached.version < row.version ? readLog(line, row.key, cached) : []) {
        for (const entry of entries) cached.log.push(entry);
        cached.chars += chars || JSON.stringify(entries).length;
      }
    } catch (error) {
      lease.lose(error);
      throw error;
    }
    return { lease, takenOver: row.takenOver };
  }

  async close(): Promise<void> {
    this.#unsubscribe();
    for (const lease of this.held) lease.lose(leaseLost());
    await this.#renewal.stop();
  }

  #expectRoomFor(row: SessionRow): void {
    expectRoomFor(
      row,
      this.held.map((lease) => lease.row),
    );
  }

  #hold(row: SessionRow, cached: CachedLog): Lease {
    const [channel, charsBefore] = [uidOf(row), row.logChars];
    const lease = new Lease(row, cached.log, {
      database: this.#services.lineOf(row.owner),
      seconds: this.#seconds,
      publish: (event) => this.#services.buses.events.publish(channel, event),
      extraWrites: (entries) => this.#services.extraWrites(row, entries),
      onStored: (entry) => this.#services.metrics.record(entry),
      onEnd: (intact) => {
        this.#held.delete(lease);
        if (!intact) return;
        keepHot(this.#services, row);
        const chars = cached.chars + row.logChars - charsBefore;
        this.#logs.set(row.key, { log: cached.log, chars, version: row.version, lastSeq: row.lastSeq });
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
    if (this.#held.size === 0) return;
    const [leases, deadline] = [this.held, this.#deadline()];
    try {
      const rows = await renewLeases(
        this.#database,
        this.#replica,
        leases.map(({ row }) => row),
        this.#seconds,
      );
      const renewed = new Map(rows.map((row) => [`${row.key} ${row.fence}`, row.inbox]));
      for (const lease of leases) {
        const inbox = renewed.get(`${lease.row.key} ${lease.row.fence}`);
        if (!inbox || !this.#held.has(lease)) continue;
        this.#held.set(lease, deadline);
        lease.inbox.receive(inbox);
      }
    } finally {
      for (const [lease, until] of this.#held)
        if (until < performance.now() && until !== deadline) lease.lose(leaseLost());
    }
  }
}

function emptyLog(): CachedLog {
  return { ...START, log: new Log(), chars: 0 };
}
