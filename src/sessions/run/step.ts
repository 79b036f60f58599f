import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../lib/failure.ts";
import { traced } from "../../lib/tracing.ts";
import type { Complete, Fragment } from "../../models/index.ts";
import type { Changes } from "../../workspace/index.ts";
import type { Lease } from "../lease/lease.ts";
import { asking, withdrawal } from "../log/asking.ts";
import type { Allowance } from "../log/budget.ts";
import {
  type Body,
  type Origin,
  ROOT,
  type Stored,
  type StoredOf,
  type ToolResult,
  type Turn,
} from "../log/entries.ts";
import { callEvent } from "../log/events-of.ts";
import { COPIED } from "../log/log.ts";
import type { Answer, NewRequest } from "../log/requests.ts";
import type { Brief, News, Outcome } from "../log/runs.ts";
import { canAdvance, letsGo, type Run, runAt } from "../log/state.ts";
import type { Call, Step, Trials, Work } from "../program.ts";
import { checkRival } from "../review/check.ts";
import { ScratchTrials } from "../review/trials.ts";
import { programOfRun, type Services, workspaceNamed } from "../services.ts";
import type { Summaries } from "../summaries/summaries.ts";
import { type Bounds, budgeted } from "./calls.ts";
import { copyOfCheckout, hasChanges } from "./checkout.ts";
import { Children } from "./children.ts";
import { runEffect } from "./effects.ts";
import { succeed } from "./succession.ts";

const MAX_DEPTH = 10;

/** What all runs share during one step of a session. */
export interface Stage {
  services: Services;
  lease: Lease;
  summaries: Summaries;
  /** Every child's step, so that a failure in one can wait for the others before the lease goes. */
  children: Promise<unknown>[];
}

/** `Step` for one run. Every effect goes through the log, which is what makes replaying a turn safe. */
export class RunStep implements Step {
  readonly complete: Complete;
  readonly signal: AbortSignal;
  readonly children: Children;
  readonly #stage: Stage;
  readonly #lease: Lease;
  readonly #path: string;
  readonly #run: Run;
  readonly #origin: Origin;
  readonly #bounds: Bounds;
  #ms = 0;

  constructor(stage: Stage, path: string, run: Run, bounds: Bounds = { signal: stage.lease.signal }) {
    this.signal = bounds.signal;
    this.#bounds = bounds;
    this.children = new Children(stage.lease, path);
    this.#stage = stage;
    this.#lease = stage.lease;
    this.#path = path;
    this.#run = run;
    this.#origin = path === ROOT ? {} : { run: path, agent: run.program, label: this.brief.label };
    this.complete = budgeted(stage.services, stage.lease, this.#origin, bounds);
  }

  get brief(): Brief {
    return this.#lease.log.briefOf(this.#path);
  }

  get turn(): number {
    return this.#run.turn;
  }

  get entries(): readonly Stored[] {
    return this.#lease.log.of(this.#path);
  }

  get granted(): readonly string[] {
    return this.#lease.state.granted;
  }

  get workspace(): Step["workspace"] {
    const { checkout, workspace: name } = this.#lease.state;
    const workspace = workspaceNamed(this.#stage.services, name);
    if (!checkout || !workspace.portable) return workspace;
    // A mirror is on its default branch, wherever the session is.
    const branch = checkout.follows ?? checkout.branch ?? null;
    return { ...workspace, overview: () => workspace.overview().then((it) => it && { ...it, branch }) };
  }

  get trials(): Trials {
    return new ScratchTrials(this.#stage.services, this.#lease, this.signal);
  }

  get session(): Step["session"] {
    const { id, owner, state } = this.#lease.row;
    return { id, owner, budget: state.budget, spend: state.spend };
  }

  get draft(): string {
    const { state } = this.#lease;
    return (hasChanges(state) && state.checkout?.tree) || "";
  }

  async changes(): Promise<Changes | undefined> {
    const { checkout } = this.#lease.state;
    return checkout && hasChanges(this.#lease.state) ? this.workspace.changes(checkout) : undefined;
  }

  hasValue(key: string): boolean {
    return this.recorded("value", key) !== undefined;
  }

  get isRoot(): boolean {
    return this.#path === ROOT;
  }

  until(signal: AbortSignal): Step {
    return this.#bounded({ signal: AbortSignal.any([this.signal, signal]) });
  }

  within(allowances: readonly Allowance[]): Step {
    return this.#bounded({ allowances: [...allowances, ...(this.#bounds.allowances ?? [])] });
  }

  all<Kind extends Body["kind"]>(kind: Kind): readonly StoredOf<Kind>[] {
    return this.#lease.log.all(kind, this.#path);
  }

  recorded<Kind extends Body["kind"]>(kind: Kind, key: string, turn?: number): StoredOf<Kind> | undefined {
    return this.#lease.log.find(kind, this.#path, this.#inTurn(key, turn));
  }

  recordedUnder<Kind extends Body["kind"]>(kind: Kind, prefix: string): StoredOf<Kind>[] {
    return this.all(kind).filter(({ key }) => key?.startsWith(this.#inTurn(prefix)));
  }

  earlier<Kind extends Body["kind"]>(kind: Kind, key: string): StoredOf<Kind>[] {
    return Array.from({ length: this.turn }, (_, turn) => turn).flatMap((turn) => this.recorded(kind, key, turn) ?? []);
  }

  /** Runs the program up to the end of its step. The caller passes the outcome to `conclude`. */
  async advance(): Promise<Outcome> {
    const name = this.#run.program;
    const program = programOfRun(this.#stage.services, name);
    const attributes = {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": name,
      "gen_ai.conversation.id": this.#lease.row.id,
      "baton.step": this.#lease.step,
    };
    for (;;) {
      const started = Date.now();
      const outcome = await traced(`invoke_agent ${name}`, attributes, () => program.step(this));
      this.#ms = Date.now() - started;
      if (outcome.kind !== "again") return outcome;
      this.conclude(outcome);
      await this.#lease.stored();
      this.signal.throwIfAborted();
    }
  }

  conclude(outcome: Outcome): void {
    if (outcome.kind === "done" && outcome.say) {
      this.record({ kind: "event", event: { type: "message", role: "assistant", content: outcome.say } });
    }
    if (letsGo(outcome)) {
      this.#lease.add(...withdrawal(this.#lease.state.requests, this.#path));
    }
    const stored = outcome.kind === "done" ? { kind: outcome.kind, result: outcome.result } : outcome;
    this.#lease.add({ kind: "run_stepped", ...this.#origin, outcome: stored, ms: this.#ms });
  }

  once<T>(key: string, work: () => Promise<T>): Promise<T> {
    return this.pin(this.#inTurn(key), work);
  }

  async pin<T>(key: string, work: () => Promise<T>): Promise<T> {
    const stored = this.#lease.log.find("value", this.#path, key);
    // Only this call site writes under this key, so the value is what `work` once returned.
    if (stored) return stored.value as T;
    const value = await work();
    this.#lease.add({ kind: "value", ...this.#origin, key, value });
    await this.#lease.stored();
    return value;
  }

  async reply(make: Parameters<Step["reply"]>[0]): Promise<Turn> {
    if (!this.recorded("turn", "reply")) {
      const silent = (!this.isRoot && this.brief.answerSchema !== undefined) || undefined;
      const onFragment = (fragment: Fragment): void => {
        if (!silent || fragment.kind === "thought") this.#show(fragment);
      };
      const { usage: _, notices: __, ...turn } = await make((request) => this.complete({ ...request, onFragment }));
      this.#add({ kind: "turn", turn, silent }, "reply");
    }
    const entry = this.recorded("turn", "reply");
    if (!entry) throw new Error("the turn is missing from the log");
    // An agent with no tools only gives an opinion, which its parent reports.
    if (this.brief.tools !== "none") this.#stage.summaries.begin(this.#origin, entry);
    return entry.turn;
  }

  async call(key: string, call: Call, prepare: Parameters<Step["call"]>[2]): Promise<ToolResult | undefined> {
    const stored = this.resultOf(key);
    if (stored) return stored;
    // A model's calls are shown with its turn.
    if (!this.recorded("turn", "reply")?.turn.calls.some(({ id }) => id === call.id))
      this.record({ kind: "event", event: callEvent(call) }, key);
    const work = await prepare();
    return work && this.#perform(key, call, "run" in work ? work : { repeatable: true, run: async () => work });
  }

  effect(key: string, { callId, tool, readOnly, run }: Parameters<Step["effect"]>[1]): Promise<ToolResult> {
    return this.#perform(key, { id: callId, name: tool }, { repeatable: readOnly, run });
  }

  resultOf(key: string): ToolResult | undefined {
    return this.recorded("tool_result", key);
  }

  ask(key: string, request: NewRequest, how: Parameters<Step["ask"]>[2] = {}): Answer | undefined {
    const asked = this.recorded("asked", key);
    if (asked) return this.#lease.log.answerTo(asked.request.id)?.answer;
    const mayExpire = request.kind === "question" || request.kind === "permission";
    const seconds = how.seconds ?? (mayExpire ? this.#stage.services.settings.requestTimeoutSeconds : undefined);
    this.#lease.add(asking(request, { ...this.#origin, ...how, seconds, key: this.#inTurn(key) }));
    return undefined;
  }

  isAsking(key: string): boolean {
    const asked = this.recorded("asked", key);
    return asked !== undefined && !this.#lease.log.answerTo(asked.request.id);
  }

  hasAsked(key: string): boolean {
    return this.recorded("asked", key) !== undefined;
  }

  slept(key: string, ms: number): boolean {
    this.#add({ kind: "timer_set", at: Date.now() + ms }, key);
    return this.recorded("timer_rang", key) !== undefined;
  }

  awaits(signals: string[]): void {
    if (!isDeepStrictEqual(signals, this.#lease.state.signals ?? [])) this.#lease.add({ kind: "awaiting", signals });
  }

  child(name: string, program: string, task: string, brief: Brief = {}): Promise<News | undefined> {
    const stepped = this.#stepChild(name, program, task, brief);
    this.#stage.children.push(stepped.catch(() => {}));
    return stepped;
  }

  succeed(name: string, brief: Brief): Promise<void> {
    return succeed(this.#stage.services, this.#lease, this.#origin, this.children.pathOf(name), brief);
  }

  askParent(key: string, question: string): string | undefined {
    this.#add({ kind: "asked_parent", question }, key);
    return this.recorded("parent_answered", key)?.text;
  }

  abandon(prefix: string): void {
    const { requests, timers } = this.#lease.state;
    const within = ({ run = ROOT, key }: Origin): boolean =>
      run === this.#path && key?.startsWith(this.#inTurn(prefix)) === true;
    this.#lease.add(...withdrawal(requests.filter(within), this.#path));
    for (const { key } of timers.filter(within)) this.#lease.add({ kind: "timer_rang", ...this.#origin, key });
    this.children.stop(prefix, { code: "cancelled", message: "Its parent no longer needs it." });
  }

  summarise(summary: Parameters<Step["summarise"]>[0]): void {
    this.#stage.summaries.give(this.#origin, summary);
  }

  record(body: Parameters<Step["record"]>[0], key?: string): void {
    if (key === undefined) this.#lease.add({ ...body, ...this.#origin });
    else this.#add(body, key);
  }

  stored(): Promise<void> {
    return this.#lease.stored();
  }

  makeWay(): Promise<void> {
    return this.#stage.services.takeTurn(this.#lease.row.owner);
  }

  async #stepChild(name: string, program: string, task: string, brief: Brief): Promise<News | undefined> {
    const [{ services, lease }, path] = [this.#stage, this.children.pathOf(name)];
    if (lease.log.of(path).length === 0) {
      programOfRun(services, program);
      if (path.split("/").length > MAX_DEPTH + 1) {
        throw new Failure("too_deep", `Children may be nested ${MAX_DEPTH} deep, and \`${program}\` would be deeper.`);
      }
      const origin = { run: path, agent: program };
      const copy = brief.rival && (await copyOfCheckout(services, lease, this.#path));
      lease.add(
        { kind: "run_started", ...origin, program, brief },
        copy
          ? { kind: "checkout", ...origin, key: COPIED, checkout: copy }
          : { kind: "input", ...origin, from: "user", content: task },
      );
    }
    const run = runAt(lease.state, path);
    if (run && run.stepped < lease.step && canAdvance(lease.state, path)) {
      const step = new RunStep(this.#stage, path, run, this.#bounds);
      const outcome = await step.advance();
      step.conclude(step.brief.rival ? await checkRival(services, lease, step, path, outcome) : outcome);
      await lease.stored();
    }
    return this.children.news(name);
  }

  #bounded(tighter: Partial<Bounds>): Step {
    return new RunStep(this.#stage, this.#path, this.#run, { ...this.#bounds, ...tighter });
  }

  /** Adds to the run's log, unless the turn already has. */
  #add(body: Body, key: string): void {
    if (!this.recorded(body.kind, key)) this.#lease.add({ ...body, ...this.#origin, key: this.#inTurn(key) });
  }

  #perform(key: string, call: Pick<Call, "id" | "name">, work: Work): Promise<ToolResult> {
    const origin = { ...this.#origin, key: this.#inTurn(key) };
    return runEffect({ ...this.#stage, origin, signal: this.signal }, call, work);
  }

  /** The stored form of a key, which nothing else knows. */
  #inTurn(key: string, turn = this.turn): string {
    return `${turn}/${key}`;
  }

  #show({ kind, text }: Fragment): void {
    this.#lease.events.fragment(
      this.#origin,
      kind === "thought" ? { type: "thought", content: text } : { type: "message", role: "assistant", content: text },
    );
  }
}
