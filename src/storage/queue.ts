import { PgBoss } from "pg-boss";
import type { Logger } from "pino";
import { messageOf } from "../lib/failure.ts";
import { Ticker } from "../lib/timing/ticker.ts";
import type { Database, Sql } from "./database.ts";

const SCHEMA = "baton_queue";
const CHANNEL = "baton_jobs";
const HOUR_SECONDS = 3_600;
/** A job whose worker has been silent for this long is given to another. */
const HEARTBEAT_SECONDS = 10;
/** A notification can be missed, and a worker's death sends none. */
const LOOK_MS = 2_000;
/** While a job is due and nobody has taken it. */
const BUSY_LOOK_MS = 500;
const DUE = `from ${SCHEMA}.job where state < 'active' and start_after <= now()`;

interface Jobs {
  /** Look at a session, and do whatever it needs. */
  wake: { id: string };
  retention: Record<string, never>;
  /** Give back the disk of deleted sessions. */
  collect: Record<string, never>;
  /** Act on news from a forge, or tell it a session's. Two with one key never run at once. */
  forge: object;
}

const NAMES: (keyof Jobs)[] = ["wake", "retention", "collect", "forge"];

interface Terms {
  key: string;
  at?: Date;
  /** Whose job it is, for a worker that chooses among groups. */
  group?: string;
}

/** Jobs in Postgres, delivered at least once. Of the waiting jobs with one key, only the first is kept. */
export class Queue {
  readonly #boss: PgBoss;
  readonly #database: Database;
  readonly #log: Logger;
  readonly #listeners = new Map<string, () => void>();
  #watch: { looking: Ticker; listening?: { close(): Promise<void> }; alarm?: NodeJS.Timeout } | undefined;
  #supervisedAt = Date.now();

  private constructor(boss: PgBoss, database: Database, log: Logger) {
    this.#boss = boss;
    this.#database = database;
    this.#log = log;
  }

  static async open(database: Database, log: Logger): Promise<Queue> {
    const boss = new PgBoss({
      ...database.queueConnection,
      schema: SCHEMA,
      schedule: false,
      maintenanceIntervalSeconds: HOUR_SECONDS,
      // Its own rounds would keep an idle server busy. `#look` calls for one when there is cause.
      supervise: false,
      monitorIntervalSeconds: 1,
      openTelemetry: { enabled: false },
    });
    boss.on("error", (error) => log.warn({ cause: messageOf(error) }, "the queue failed, and will try again"));
    await boss.start();
    for (const name of NAMES) {
      await boss.createQueue(name, {
        policy: "short",
        heartbeatSeconds: HEARTBEAT_SECONDS,
        retryLimit: 20,
        retryDelay: 1,
        deleteAfterSeconds: HOUR_SECONDS,
        // A forge may be down for hours.
        ...(name === "forge" && { policy: "stately", retryLimit: 100, retryBackoff: true, retryDelayMax: 300 }),
      });
    }
    return new Queue(boss, database, log);
  }

  /** Enqueues through `sql`, so that a job exists exactly if its transaction commits. */
  async send<Name extends keyof Jobs>(
    sql: Sql,
    name: Name,
    data: Jobs[Name],
    { key, at, group }: Terms,
  ): Promise<void> {
    const db = { executeSql: async (text: string, values?: unknown[]) => ({ rows: await sql.query(text, values) }) };
    await this.#boss.send(name, data, {
      db,
      singletonKey: key,
      startAfter: at,
      ...(group && { group: { id: group } }),
    });
    if (!at || at.getTime() < Date.now() + 2 * LOOK_MS) await sql.query(`notify ${CHANNEL}`);
  }

  /** Hands jobs to `handle` one at a time, and goes straight on while there are more. */
  async work<Name extends Exclude<keyof Jobs, "wake">, Data extends Jobs[Name]>(
    name: Name,
    handle: (data: Data) => Promise<unknown>,
  ): Promise<void> {
    const worker: string = await this.#boss.work<Data>(name, { pollingIntervalSeconds: HOUR_SECONDS }, async (jobs) => {
      this.#boss.notifyWorker(worker);
      for (const { data } of jobs) await handle(data);
    });
    await this.onDue(name, () => this.#boss.notifyWorker(worker));
  }

  /** Calls `listener` when a job is due, and again and again until all that are have been taken. */
  async onDue(name: keyof Jobs, listener: () => void): Promise<void> {
    this.#listeners.set(name, listener);
    if (!this.#watch) {
      const looking = new Ticker("look at the queue", LOOK_MS, () => this.#look(), this.#log);
      this.#watch = { looking };
      const look = (): void => this.#watch?.looking.now();
      this.#watch.listening = await this.#boss.getDb().listen?.(CHANNEL, look, look);
    }
    this.#watch.looking.now();
  }

  /** One statement for all queues, which is all that an idle worker costs. */
  async #look(): Promise<void> {
    const rows = await this.#database.query<{ name: string; dueMs: number | null; stalled: boolean }>(
      `select name, (extract(epoch from min(start_after) filter (where state < 'active') - now()) * 1000)::float8 as "dueMs",
         bool_or(state = 'active' and coalesce(heartbeat_on, started_on) < now() - make_interval(secs => $2)) as stalled
       from ${SCHEMA}.job where state <= 'active' and name = any($1::text[]) group by name`,
      [[...this.#listeners.keys()], HEARTBEAT_SECONDS],
    );
    const watch = this.#watch;
    if (!watch) return;
    for (const { name, dueMs } of rows) if (dueMs !== null && dueMs <= 0) this.#listeners.get(name)?.();
    const next = Math.min(...rows.map(({ dueMs }) => (dueMs === null ? Infinity : dueMs <= 0 ? BUSY_LOOK_MS : dueMs)));
    clearTimeout(watch.alarm);
    if (next < LOOK_MS) watch.alarm = setTimeout(() => watch.looking.now(), Math.ceil(next));
    if (!rows.some(({ stalled }) => stalled) && Date.now() < this.#supervisedAt + HOUR_SECONDS * 1000) return;
    this.#supervisedAt = Date.now();
    await this.#boss.supervise();
  }

  /** The groups that have a job due, the longest waiting first. Jobs with no group are in "". */
  async groupsWaiting(name: keyof Jobs): Promise<string[]> {
    const rows = await this.#database.query<{ id: string }>(
      `select coalesce(group_id, '') as id ${DUE} and name = $1 group by 1 order by min(start_after)`,
      [name],
    );
    return rows.map(({ id }) => id);
  }

  /** Hands `handle` the next job that is in none of these groups. If it throws, the job is tried again later. */
  async take<Name extends keyof Jobs>(
    name: Name,
    ignoreGroups: string[],
    handle: (data: Jobs[Name]) => Promise<void>,
  ): Promise<boolean> {
    const [job] = await this.#boss.fetch<Jobs[Name]>(name, { ignoreGroups });
    if (!job) return false;
    await handle(job.data).then(
      () => this.#boss.deleteJob(name, job.id),
      (error: unknown) => this.#boss.fail(name, job.id, { message: messageOf(error) }),
    );
    return true;
  }

  /** How many sessions' jobs are due and not yet taken. */
  async depth(): Promise<number> {
    const [row] = await this.#database.query<{ depth: number }>(
      `select count(*)::int as depth ${DUE} and name = 'wake'`,
    );
    return row?.depth ?? 0;
  }

  /** Takes no more jobs. Sending still works. */
  async stopWork(): Promise<void> {
    const watch = this.#watch;
    this.#watch = undefined;
    clearTimeout(watch?.alarm);
    await Promise.all([watch?.listening?.close(), watch?.looking.stop()]);
    for (const name of NAMES) await this.#boss.offWork(name, { wait: false });
  }

  close(): Promise<void> {
    return this.#boss.stop({ graceful: true, timeout: 5_000 });
  }
}
