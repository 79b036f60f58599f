import type { Checkout } from "../../workspace/index.ts";
import { addSpend, charge, isRunsOwn, noSpend, type Spend } from "./budget.ts";
import { type Body, ROOT, type Stored, type StoredOf } from "./entries.ts";
import type { Brief } from "./runs.ts";
import { parentOf } from "./state.ts";

/** The key of a rival's first checkout. */
export const COPIED = "copied";

/** One run's entries, in order and by kind. */
class History {
  readonly entries: Stored[] = [];
  readonly #byKind = new Map<Body["kind"], Stored[]>();

  constructor(inherited: readonly Stored[] = []) {
    for (const entry of inherited) this.push(entry);
  }

  push(entry: Stored): void {
    this.entries.push(entry);
    this.ofKind(entry.kind).push(entry);
  }

  ofKind(kind: Body["kind"]): Stored[] {
    const entries = this.#byKind.get(kind) ?? [];
    this.#byKind.set(kind, entries);
    return entries;
  }
}

/** A session's log in memory, indexed by run, by kind, by journal key and by request. */
export class Log {
  readonly entries: Stored[] = [];
  readonly #byRun = new Map<string, History>();
  readonly #byKey = new Map<string, Stored>();
  readonly #last = new Map<string, Stored>();
  readonly #spent = new Map<string, Spend>();
  readonly #answers = new Map<string, StoredOf<"answered">>();
  readonly #briefs = new Map<string, Brief>();

  push(entry: Stored): void {
    const run = entry.run ?? ROOT;
    this.entries.push(entry);
    this.#inherit(run, entry);
    this.#of(run).push(entry);
    if (entry.key !== undefined) this.#byKey.set(`${entry.kind} ${run} ${entry.key}`, entry);
    this.#last.set(`${entry.kind} ${run}`, entry);
    this.#count(run, entry);
    if (entry.kind === "answered") this.#answers.set(entry.requestId, entry);
  }

  briefOf(run: string): Brief {
    return this.#briefs.get(run) ?? {};
  }

  /** One run's history: its own entries, after any that it has taken over from its parent or from a rival. */
  of(run: string): readonly Stored[] {
    return this.#of(run).entries;
  }

  /** The part of that history which is of one kind. A step that asks for it need not go through all the rest. */
  all<Kind extends Body["kind"]>(kind: Kind, run: string): readonly StoredOf<Kind>[] {
    // `push` files each entry under its own kind.
    return this.#of(run).ofKind(kind) as StoredOf<Kind>[];
  }

  /** The latest entry of this kind that `run` stored under `key`. */
  find<Kind extends Body["kind"]>(kind: Kind, run: string, key: string): StoredOf<Kind> | undefined {
    const entry = this.#byKey.get(`${kind} ${run} ${key}`);
    return entry && is(kind, entry) ? entry : undefined;
  }

  /** The latest entry of this kind in `run`. */
  last<Kind extends Body["kind"]>(kind: Kind, run: string): StoredOf<Kind> | undefined {
    const entry = this.#last.get(`${kind} ${run}`);
    return entry && is(kind, entry) ? entry : undefined;
  }

  runs(): string[] {
    return [...this.#byRun.keys()];
  }

  /** The nearest run, from `path` up, that has a checkout of its own. The root's is the session's. */
  checkoutOwner(path = ROOT): string {
    return path === ROOT || this.last("checkout", path) ? path : this.checkoutOwner(parentOf(path));
  }

  /** A rival's files, with those that it started from as their base. */
  workOf(rival: string): Checkout | undefined {
    const [first, last] = [this.find("checkout", rival, COPIED), this.last("checkout", rival)];
    return first && last && { ...last.checkout, base: first.checkout.tree };
  }

  /** Of the runs whose paths begin with `prefix`. */
  spendUnder(prefix: string): Spend {
    return [...this.#spent].reduce(
      (sum, [run, spend]) => (run.startsWith(prefix) ? addSpend(sum, spend) : sum),
      noSpend(),
    );
  }

  answerTo(requestId: string): StoredOf<"answered"> | undefined {
    return this.#answers.get(requestId);
  }

  #inherit(run: string, entry: Stored): void {
    if (entry.kind === "run_started" || entry.kind === "succeeded") this.#briefs.set(run, entry.brief);
    if (entry.kind === "handed_over") this.#briefs.set(run, { ...this.briefOf(run), standIn: undefined });
    if (entry.kind === "run_started" && entry.brief.rival) this.#byRun.set(run, new History(this.of(parentOf(run))));
    if (entry.kind === "succeeded") this.#byRun.set(run, new History(this.of(entry.from)));
  }

  #count(run: string, entry: Stored): void {
    const add = (more: Spend): unknown => this.#spent.set(run, addSpend(this.#spent.get(run) ?? noSpend(), more));
    if (entry.kind === "call_settled" && isRunsOwn(entry)) add(charge(noSpend(), entry.usage));
    if (entry.kind === "run_stepped") add({ ...noSpend(), running_ms: entry.ms });
  }

  #of(run: string): History {
    const history = this.#byRun.get(run) ?? new History();
    this.#byRun.set(run, history);
    return history;
  }
}

function is<Kind extends Body["kind"]>(kind: Kind, entry: Stored): entry is StoredOf<Kind> {
  return entry.kind === kind;
}
