import type { Complete, ModelRequest } from "../models/index.ts";
import type { Action, ActionResult, Changes, Checkout, Live, Recipe, Workspace } from "../workspace/index.ts";
import type { Allowance, Budget, Spend } from "./log/budget.ts";
import type { Body, Entry, Stored, StoredOf, ToolResult, Turn } from "./log/entries.ts";
import type { Trial } from "./log/evidence.ts";
import type { Answer, Asking, NewRequest } from "./log/requests.ts";
import type { Attempts, Brief, News, Outcome } from "./log/runs.ts";
import type { Children } from "./run/children.ts";

/**
 * What a request's `model` names. A program keeps nothing in memory: `step` may be called again for the same turn,
 * after a wait or a crash, and reaches the same point because `Step` replays the effects that are already stored.
 */
export interface Program {
  /** The aliases of the models it calls, so that a request can be refused before anything runs. */
  models: readonly string[];
  /** Its sessions belong to the first request's `user`, whom it finds in its brief. */
  perUser?: true;
  /** It can take a session over from another program that says the same, with all that was said and done. */
  sharesHistory?: true;
  /** It heeds `caller_terms` in its log. */
  takesTerms?: boolean;
  /** It waits for replies from outside Baton, which reach the original of a fork alone. */
  awaitsReplies?: true;
  /** For a program that heeds `attempts` in its brief: throws unless it can make these. */
  expectAttempts?(attempts: Attempts): void;
  /** For a program that starts from more than messages: checks the first request, and throws to refuse it. */
  prepare?(opening: Opening): Prepared | Promise<Prepared>;
  step(step: Step): Promise<Outcome>;
}

export interface Prepared {
  brief: Brief;
  title: string;
  /** What the session shows that it was started with. */
  inputs?: Record<string, unknown>;
  entries: Entry[];
}

export interface Opening {
  /** The name of the key that asks. */
  owner: string;
  /** The request's fields that are meant for the program, which checks them itself. */
  fields: Record<string, unknown>;
  /** The user's last message. */
  message?: string;
  /** The client can be asked questions, and cannot send `fields`. */
  conversational: boolean;
  /** The main model has no price. */
  unpriced: boolean;
}

export type Programs = ReadonlyMap<string, Program>;

export interface Call {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

/** What a tool call does. */
export interface Work {
  /** Running it twice is harmless. Any other work is never run again after a crash. */
  repeatable?: boolean;
  run(scope: EffectScope): Promise<ToolResult>;
}

export interface EffectScope extends Required<Live> {
  /** The name of the key that the session belongs to. */
  owner: string;
  program: string;
  /** Acts in the run's checkout, which the first action creates. With `discard`, what it writes is dropped. */
  act(action: Action, options?: { discard?: boolean; onOutput?: Live["onOutput"] }): Promise<ActionResult>;
  /** The whole of an earlier output that was clipped. */
  output(id: string): Promise<string | undefined>;
}

/** Whether the check passes on a tree, or else why that is not known. */
export type Verdict =
  { passes: boolean; trial: Trial; why?: undefined } | { passes: undefined; why: string; trial?: Trial };

/** Runs the workspace's check on trees that no agent works in: each in a new directory, and once in a session. */
export interface Trials {
  /** On the tree of `checkout`, or on what `recipe` makes of it. `subject` names that in a sentence. */
  run(subject: string, checkout: Checkout, recipe?: Recipe): Promise<Verdict>;
  /** The same, for so long from now. What has not ended by then is stopped, and stays unknown. */
  within(seconds: number): Trials;
}

/** A program's view of the session for one step. A `key` names an effect within the current turn. */
export interface Step {
  readonly brief: Brief;
  readonly isRoot: boolean;
  /** `owner` is the name of the key that it belongs to. */
  readonly session: { id: string; owner: string; budget: Budget; spend: Spend };
  readonly children: Children;
  /** Counts this run's turns from 0. */
  readonly turn: number;
  /** This run's part of the log, oldest first. It grows as the step goes on. */
  readonly entries: readonly Stored[];
  /** The scopes of the permissions that the user granted for the whole session. */
  readonly granted: readonly string[];
  readonly workspace: Pick<Workspace, "info" | "instructions" | "overview" | "changes" | "compose" | "mentions">;
  readonly trials: Trials;
  readonly signal: AbortSignal;

  /** The git tree of the session's files as they are now, or empty while it has changed none. */
  readonly draft: string;
  /** What the session has changed so far, if anything. It varies, so read it inside `once`. */
  changes(): Promise<Changes | undefined>;
  /** The same step, whose calls, tools and children are also stopped by `signal`. */
  until(signal: AbortSignal): Step;
  /** The same step, whose children's model calls must also fit these. One that does not throws `BudgetSpent`. */
  within(allowances: readonly Allowance[]): Step;
  /** Those of `entries` that are of one kind. It grows likewise. */
  all<Kind extends Body["kind"]>(kind: Kind): readonly StoredOf<Kind>[];
  /** What this turn, or another, has stored under a key. */
  recorded<Kind extends Body["kind"]>(kind: Kind, key: string, turn?: number): StoredOf<Kind> | undefined;
  /** What this turn has stored under the keys that begin with `prefix`. */
  recordedUnder<Kind extends Body["kind"]>(kind: Kind, prefix: string): StoredOf<Kind>[];
  /** What the turns before this one have stored under a key, oldest first. */
  earlier<Kind extends Body["kind"]>(kind: Kind, key: string): StoredOf<Kind>[];
  /** Runs `work` once in this turn. Its result must survive JSON. */
  once<T>(key: string, work: () => Promise<T>): Promise<T>;
  /** Whether `once` has stored a result under this key. */
  hasValue(key: string): boolean;
  /** Runs `work` once in the life of this run. */
  pin<T>(key: string, work: () => Promise<T>): Promise<T>;
  /** The turn's streamed and summarised model call. `make` runs only if no reply is stored. */
  reply(make: (call: (request: ModelRequest) => ReturnType<Complete>) => ReturnType<Complete>): Promise<Turn>;
  /** A model call that is budgeted, and neither shown nor stored. Wrap it in `once` to keep its result. */
  complete: Complete;
  /** Shows a tool call and runs it, each once. `prepare` gives its work or its result, or undefined while it waits. */
  call(key: string, call: Call, prepare: () => Promise<Work | ToolResult | undefined>): Promise<ToolResult | undefined>;
  /** @deprecated Use `call`, which also shows it. `readOnly` means `repeatable`. */
  effect(
    key: string,
    effect: { callId: string; tool: string; readOnly: boolean; run: Work["run"] },
  ): Promise<ToolResult>;
  /** The stored result of a `call`, if it has one. */
  resultOf(key: string): ToolResult | undefined;
  /** Opens a request once, for `seconds` at most. Undefined until a human has answered: return `wait`. */
  ask(key: string, request: NewRequest, how?: Asking & { seconds?: number }): Answer | undefined;
  isAsking(key: string): boolean;
  hasAsked(key: string): boolean;
  /** Sets a timer once. False until it has rung: return `wait`. */
  slept(key: string, ms: number): boolean;
  /** Tells clients of all the signals that the session now waits for. */
  awaits(signals: string[]): void;
  /** Starts the child `name` once, and advances it by one step. Undefined until there is news: return `wait`. */
  child(name: string, program: string, task: string, brief?: Brief): Promise<News | undefined>;
  /** Goes on as the rival `name`, which has ended, with its files and its history. Throws `merge_conflict`. */
  succeed(name: string, brief: Brief): Promise<void>;
  /** Puts a question to the parent once. Undefined until it has answered: return `wait`. */
  askParent(key: string, question: string): string | undefined;
  /** Lets go of this turn's requests, timers and children whose keys or names begin with `prefix`. */
  abandon(prefix: string): void;
  /** Gives the step its LakeView summary, for a program that makes no model turn of its own. */
  summarise(summary: { task: string; details: string; tags: string; ok: boolean }): void;
  /** Resolves when all that was recorded is in the database. */
  stored(): Promise<void>;
  /** Lets the rest of the server run. Await it between pieces of work that compute and store nothing. */
  makeWay(): Promise<void>;
  /** Adds to this run's log, once per key if one is given. */
  record(
    body: Extract<Body, { kind: "event" | "input" | "compaction" | "fact" | "artifact" | "inputs" }>,
    key?: string,
  ): void;
}
