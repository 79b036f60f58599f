import { setTimeout } from "node:timers/promises";
import { APIConnectionError } from "openai";
import { expect } from "vitest";
import type { Client } from "../../support/client.ts";
import type { Replica } from "./cluster.ts";

export const SEED = Number(process.env.FAULT_SEED ?? 1);
const RETRY_MS = 150;
const POLL_MS = 25;
/** Far longer than any restart or takeover, so that a session which is silent for this long is stuck. */
const STUCK_MS = 90_000;
/** What a client may be told while replicas die. Any other error fails the test. */
const TRANSIENT = ["session_busy", "lease_lost"];

/** One client's session. */
export interface Story {
  id: string;
  /** The files that its agents are to write. */
  files: string[];
  /** The stored events in its completions, including those that broke off. */
  shown: { seq: number }[];
  /** The stored events that its subscriber has had. */
  heard: { seq: number }[];
}

export type Random = () => number;

/** Numbers in [0, 1) from a 32-bit linear congruential generator. */
export function seeded(seed: number): Random {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Replicas behind a load balancer that picks any live one. */
export class Fleet {
  /** The replica that is handling each approval in flight, by session. */
  readonly approving = new Map<string, Client>();
  readonly #live = new Set<Client>();
  readonly #serve: () => Promise<Replica>;
  readonly #random: Random;
  readonly #ended: AbortSignal;

  constructor(serve: () => Promise<Replica>, random: Random, ended: AbortSignal) {
    this.#serve = serve;
    this.#random = random;
    this.#ended = ended;
  }

  async start(): Promise<Replica> {
    this.#ended.throwIfAborted();
    const replica = await this.#serve();
    this.#live.add(replica.baton);
    return replica;
  }

  async kill(replica: Replica): Promise<void> {
    this.#live.delete(replica.baton);
    const { signal, stderr } = await replica.stop("SIGKILL");
    expect({ signal, stderr }, "a replica lives until it is killed, and logs no error").toEqual({
      signal: "SIGKILL",
      stderr: "",
    });
  }

  approvalsAt({ baton }: Replica): number {
    return [...this.approving.values()].filter((handler) => handler === baton).length;
  }

  pause(ms: number): Promise<void> {
    return setTimeout(ms, undefined, { signal: this.#ended });
  }

  async until(condition: () => boolean | Promise<boolean>): Promise<void> {
    while (!(await condition())) await this.pause(POLL_MS);
  }

  async pick(): Promise<Client> {
    while (this.#live.size === 0) await this.pause(RETRY_MS);
    return [...this.#live][Math.floor(this.#random() * this.#live.size)];
  }

  /** Repeats `attempt` on any replica until it returns something. */
  async insist<T>({ id, heard }: Story, goal: string, attempt: (baton: Client) => Promise<T | undefined>): Promise<T> {
    const setbacks: Record<string, number> = {};
    let news = { count: heard.length, at: Date.now() };
    for (; Date.now() < news.at + STUCK_MS; await this.pause(RETRY_MS)) {
      const baton = await this.pick();
      try {
        const result = await attempt(baton);
        if (result !== undefined) return result;
      } catch (error) {
        const killed = !this.#live.has(baton) && (error instanceof TypeError || error instanceof APIConnectionError);
        if (!killed && !TRANSIENT.includes(error.code)) throw error;
        const cause = killed ? "killed" : error.code;
        setbacks[cause] = (setbacks[cause] ?? 0) + 1;
        // On a slow machine, attempt after attempt may be killed. That is the storm's doing, and the storm ends.
        if (killed) news.at = Date.now();
      }
      if (heard.length > news.count) news = { count: heard.length, at: Date.now() };
    }
    throw new Error(`${id} is stuck: it does not ${goal}. ${JSON.stringify({ setbacks, lastEvent: heard.at(-1) })}`);
  }
}
