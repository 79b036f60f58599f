import { Ticker } from "../../lib/timing/ticker.ts";
import { findSession, type Sessions, SYSTEM } from "../../sessions/index.ts";
import type { Broker } from "./broker.ts";
import * as outbox from "./outbox.ts";

const POLL_MS = 500;
const TIDY_MS = 60_000;

export type Relay = Pick<Ticker, "now" | "stop">;

/** Carries the outbox to the broker. No step waits for it, which is why a broker that is down holds up nothing. */
export function startRelay(broker: Broker, sessions: Sessions): Relay {
  const { database, logger } = sessions.services;
  const publishing = new Ticker("publish on MindBus", POLL_MS, drain, logger);
  const tidying = new Ticker("tidy the MindBus outbox", TIDY_MS, () => outbox.removeExpired(database), logger);
  let connectionsSeen = 0;

  async function drain(): Promise<void> {
    const { ready, connections } = broker;
    if (!ready || sessions.killSwitch.mode) return;
    // A new connection follows a crash of Baton or of the broker, in which any unanswered command may have been lost.
    if (connections !== connectionsSeen) await outbox.makeAllDue(database);
    connectionsSeen = connections;

    const batch = await outbox.claim(database);
    for (const message of batch) await publish(message);
    if (batch.length === outbox.BATCH && broker.ready) publishing.now();
  }

  async function publish({ parcel, expiresAt, waiter }: outbox.Outgoing): Promise<void> {
    const { id } = parcel.envelope;
    if (waiter && !(await stillWaits(waiter))) return outbox.remove(database, id);
    await broker.publish(parcel, waiter ? expiresAt : undefined);
    await (waiter ? outbox.markPublished : outbox.remove)(database, id);
  }

  async function stillWaits({ session, run }: outbox.Waiter): Promise<boolean> {
    const row = await findSession(database, session, SYSTEM);
    return row?.state.children[run] !== undefined;
  }

  return {
    now: () => publishing.now(),
    stop: async () => void (await Promise.all([publishing.stop(), tidying.stop()])),
  };
}
