import { isFailure } from "../lib/failure.ts";
import { Ticker } from "../lib/timing/ticker.ts";
import { continuing } from "../lib/tracing.ts";
import { partsOf, SYSTEM } from "./keys/caller.ts";
import { Seats } from "./keys/seats.ts";
import type { Lease } from "./lease/lease.ts";
import { abandonedSessions } from "./log/tables/store.ts";
import { runsInBackground, wake } from "./log/tables/waking.ts";
import type { Sessions } from "./sessions.ts";
import type { Upkeep } from "./upkeep/upkeep.ts";

/** The queue says when a job is due, so this is only a last resort. */
const POLL_MS = 60_000;
/** With the embedded database, there is no other process that could have died. */
const SWEEP_MS = { shared: 2_000, embedded: 5_000 };
const BUSY_RETRY_MS = 1_000;
const RETENTION_MS = 3_600_000;

/**
 * Does the work that no client is driving. A job only wakes a session: once its lease is taken, the lease is what says
 * that work is under way, and a lease that runs out is swept back onto the queue.
 */
export class Worker {
  readonly #sessions: Sessions;
  readonly #seats: Seats;
  #taking: Ticker | undefined;
  #tickers: Ticker[] = [];

  constructor(sessions: Sessions, concurrency: number) {
    this.#sessions = sessions;
    this.#seats = new Seats(concurrency, sessions.services.keys.length);
  }

  /** One of the workers tidies about hourly, and collects soon after a deletion. */
  async start(upkeep: Upkeep): Promise<void> {
    const { services } = this.#sessions;
    const { queue, database, logger } = services;
    const sweep = async (): Promise<void> => {
      for (const session of await abandonedSessions(database)) await wake(services, database, session);
    };
    const schedule = (): Promise<void> => queue.send(database, "retention", {}, { key: "all" });
    await schedule();
    await queue.work("retention", () => upkeep.tidy());
    await queue.work("collect", () => upkeep.collect());
    this.#taking = new Ticker("take a job", POLL_MS, () => this.#fillSeats(), logger);
    const sweeping = new Ticker(
      "look for abandoned sessions",
      SWEEP_MS[database.embedded ? "embedded" : "shared"],
      sweep,
      logger,
    );
    this.#tickers = [this.#taking, sweeping, new Ticker("schedule retention", RETENTION_MS, schedule, logger)];
    await queue.onDue("wake", () => this.#taking?.now());
    sweeping.now();
  }

  async stop(): Promise<void> {
    this.#taking = undefined;
    await Promise.all([...this.#tickers.map((ticker) => ticker.stop()), this.#sessions.services.queue.stopWork()]);
  }

  /** A job for which there is no seat stays on the queue, for replicas that have room. */
  async #fillSeats(): Promise<void> {
    const { queue, disk } = this.#sessions.services;
    while (this.#taking && !disk.isFull) {
      const waiting = await queue.groupsWaiting("wake");
      const next = this.#seats.choose(waiting);
      const others = waiting.filter((key) => key !== next);
      if (next === undefined || !(await queue.take("wake", others, ({ id }) => this.#wake(id)))) return;
    }
  }

  async #wake(address: string): Promise<void> {
    const sessions = this.#sessions;
    const { services } = sessions;
    // Resuming wakes every unattended session again.
    if ((await sessions.killSwitch.read()).engaged) return;
    let lease: Lease;
    try {
      lease = await sessions.acquire(address, SYSTEM);
    } catch (error) {
      if (isFailure(error, "session_not_found")) return;
      if (!isFailure(error, "session_busy", "rate_limited")) throw error;
      // Its holder may let go without having seen what this job is about.
      const terms = { key: `busy ${address}`, at: new Date(Date.now() + BUSY_RETRY_MS), group: partsOf(address).owner };
      return services.queue.send(services.database, "wake", { id: address }, terms);
    }

    const { id, owner } = lease.row;
    this.#seats.take(owner);
    void this.#run(lease)
      .catch((err: unknown) => services.logger.warn({ err, session: id }, "a background run ended early"))
      .finally(() => {
        this.#seats.leave(owner);
        this.#taking?.now();
      });
  }

  async #run(lease: Lease): Promise<void> {
    const { step, background } = lease.state;
    const makesWay = (): boolean => lease.state.step > step && this.#seats.isWanted(lease.row.owner);
    try {
      await continuing(background?.traceparent, () =>
        this.#sessions.run(lease, () => runsInBackground(lease.state) && !makesWay()),
      );
    } finally {
      await this.#sessions.release(lease);
    }
  }
}
