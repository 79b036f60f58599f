import { z } from "zod";
import { Failure } from "../../lib/failure.ts";
import { Ticker } from "../../lib/timing/ticker.ts";
import { type Caller, SYSTEM } from "../keys/caller.ts";
import { wakeAll } from "../log/tables/waking.ts";
import { EVERYONE, type Services } from "../services.ts";
import type { Leases } from "./leases.ts";

const POLL_MS = 1_000;
/** After this long, `graceful` stops the steps that are still running. */
const GRACE_SECONDS = 300;

export const killModeSchema = z.enum(["graceful", "immediate", "emergency"]);
export type KillMode = z.infer<typeof killModeSchema>;

export const killSwitchSchema = z.object({
  engaged: z.boolean(),
  mode: killModeSchema.nullable(),
  engaged_by: z.string().nullable(),
  engaged_at: z.iso.datetime().nullable(),
});
export type KillSwitchView = z.infer<typeof killSwitchSchema>;

export function switchedOff(mode: KillMode): Failure {
  return new Failure(
    "kill_switch_engaged",
    `The kill switch is engaged (${mode}). Nothing is lost. An admin releases it with POST /v1/kill-switch {"mode":"resume"}.`,
  );
}

/** Stops every replica's work until an admin resumes it. It is a row in the database, so it outlives restarts. */
export class KillSwitch {
  /** As last read. While a lease is held, that is within a second, or at once where the bus works. */
  mode: KillMode | null = null;
  readonly #services: Services;
  readonly #leases: Leases;
  readonly #ticker: Ticker;
  readonly #unsubscribe: () => void;

  constructor(services: Services, leases: Leases) {
    this.#services = services;
    this.#leases = leases;
    // Whatever starts work reads it first, so only work that is under way needs the poll.
    const poll = async (): Promise<void> => void (leases.held.length > 0 && (await this.read()));
    this.#ticker = new Ticker("read the kill switch", POLL_MS, poll, services.logger);
    this.#unsubscribe = services.buses.changes.subscribe(EVERYONE, () => this.#ticker.now());
  }

  /** Reads the switch, and obeys it. */
  async read(caller: Caller = SYSTEM): Promise<KillSwitchView> {
    const [row] = await this.#services
      .lineOf(caller.name)
      .query<{ mode: KillMode; by: string; at: Date; overdue: boolean }>(
        `select mode, engaged_by as by, engaged_at as at, engaged_at < now() - make_interval(secs => $1) as overdue
       from baton.kill_switch`,
        [GRACE_SECONDS],
      );
    this.mode = row?.mode ?? null;
    if (!row) return { engaged: false, mode: null, engaged_by: null, engaged_at: null };
    if (row.mode !== "graceful" || row.overdue) {
      for (const lease of this.#leases.held) lease.interrupt(switchedOff(row.mode));
    }
    return { engaged: true, mode: row.mode, engaged_by: row.by, engaged_at: row.at.toISOString() };
  }

  async set(mode: KillMode | "resume", by: string): Promise<KillSwitchView> {
    const { database, buses, logger } = this.#services;
    await database.transaction(async (sql) => {
      if (mode === "resume") {
        await sql.query("delete from baton.kill_switch");
        await wakeAll(this.#services, sql);
      } else {
        await sql.query(
          `insert into baton.kill_switch (mode, engaged_by) values ($1, $2)
           on conflict (single) do update set mode = $1, engaged_by = $2, engaged_at = now()`,
          [mode, by],
        );
      }
    });
    logger.warn({ mode, by }, "the kill switch was set");
    buses.changes.publish(EVERYONE, null);
    return this.read();
  }

  close(): Promise<void> {
    this.#unsubscribe();
    return this.#ticker.stop();
  }
}
