import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry, register } from "prom-client";
import { coalesced, within } from "../lib/timing/deadline.ts";
import { lazy } from "../lib/timing/lazy.ts";
import type { Stored } from "./log/entries.ts";

const SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 900];

/** How long a probe or a scrape waits for the database. */
export const PROBE_MS = 1_500;

/** The code of a notice that counts as a planning failure. */
export const PLANNING_FAILED = "planning_failed";

/**
 * Node's own figures belong to the process, however many servers it holds. They are kept from the first scrape on, since
 * timing the event loop wakes it a hundred times a second.
 */
const watchProcess = lazy(collectDefaultMetrics);

/** This process's Prometheus metrics. They are counted from the entries it stores, so they agree with the log. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #steps = this.#counter("steps", "Steps that ended", ["outcome"]);
  readonly #calls = this.#counter("model_calls", "Calls to the upstream", ["purpose"]);
  readonly #upstreamFailures = this.#counter("upstream_failures", "Calls that ended with no reply", ["purpose"]);
  readonly #planningFailures = this.#counter(
    "planning_failures",
    "Actions that a model chose and that could not run as written",
    [],
  );
  readonly #tokens = this.#counter("tokens", "Tokens used; cached ones are among the prompt's", ["kind"]);
  readonly #cost = this.#counter("cost_usd", "The cost of calls to models with a price", []);
  readonly #tools = this.#counter("tool_calls", "Tool calls that ended", ["ok"]);
  readonly #stepSeconds = this.#histogram("step", "How long steps took");
  readonly #callSeconds = this.#histogram("model_call", "How long calls to the upstream took");

  record(entry: Stored): void {
    if (entry.kind === "step_ended" || entry.kind === "step_failed") {
      this.#steps.inc({ outcome: entry.kind === "step_ended" ? "completed" : "failed" });
      this.#stepSeconds.observe(entry.ms / 1000);
    } else if (entry.kind === "call_settled") {
      const { purpose, usage, ms, error } = entry;
      this.#calls.inc({ purpose });
      if (error !== undefined && !entry.stopped) this.#upstreamFailures.inc({ purpose });
      if (ms !== undefined) this.#callSeconds.observe(ms / 1000);
      for (const kind of ["prompt", "completion", "cached"] as const)
        this.#tokens.inc({ kind }, usage[`${kind}_tokens`]);
      this.#cost.inc(usage.cost_usd ?? 0);
    } else if (entry.kind === "tool_result") {
      this.#tools.inc({ ok: String(entry.ok) });
      if (entry.malformed) this.#planningFailures.inc();
    } else if (entry.kind === "event" && entry.event.type === "notice" && entry.event.code === PLANNING_FAILED) {
      this.#planningFailures.inc();
    }
  }

  /** A figure that is read at each scrape. If reading fails or is slow, it is NaN and the others are still served. */
  gauge(name: string, help: string, read: () => number | Promise<number>): void {
    const reading = coalesced(async () => read());
    const unknown = (): number => Number.NaN;
    const gauge: Gauge = new Gauge({
      name: `baton_${name}`,
      help,
      registers: [this.#registry],
      collect: async () => gauge.set(await within(PROBE_MS, reading(), unknown).catch(unknown)),
    });
  }

  async scrape(): Promise<{ type: string; text: string }> {
    watchProcess();
    return { type: register.contentType, text: await Registry.merge([this.#registry, register]).metrics() };
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `baton_${name}_total`, help, labelNames, registers: [this.#registry] });
  }

  #histogram(name: string, help: string): Histogram {
    return new Histogram({
      name: `baton_${name}_duration_seconds`,
      help,
      buckets: SECONDS,
      registers: [this.#registry],
    });
  }
}
