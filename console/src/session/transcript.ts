import { signal } from "@preact/signals";
import type { EventOf, HumanRequest, Session, SessionEvent } from "../api/types.ts";
import { Call, type Ending, type Lane, type Result, Step } from "../timeline/steps.ts";
import { tokens } from "../ui/format.ts";
import { isFinished } from "../ui/status.tsx";

const MAX_LIVE_OUTPUT_CHARS = 50_000;
const ENDINGS: Record<Ending, string> = {
  undone: "Interrupted before it ended. Whatever it had changed in the files is undone.",
  unfinished: "It did not end. The files keep only the changes of calls that did.",
};

export type Remark =
  | EventOf<"message" | "notice">
  | { type: "attempts"; message: string }
  | { type: "answered"; request: HumanRequest; outcome: EventOf<"input_resolved"> }
  | { type: "reviewed"; outcome: EventOf<"review_resolved"> };

/**
 * A session's events, folded into its chat and its steps. Each part is a signal of its own, so an event redraws only
 * what it changed, however long the session is.
 */
export class Transcript {
  readonly chat = signal<readonly Remark[]>([]);
  readonly steps = signal<readonly Step[]>([]);
  readonly hasProcess = signal(false);
  readonly hasAttempts = signal(false);
  /** Of the last run of the workspace's check on the session's own files, which an attempt's are not. */
  readonly checkOutput = signal("");
  /** The last approval, with `pushed` as it is now. It is dropped once there is nowhere further to take it. */
  readonly approval = signal<EventOf<"review_resolved">>();
  /** How many reviews have been approved, by any client. */
  readonly approvals = signal(0);
  /** Of the last stored event: where to resume. */
  readonly seq = signal(0);
  /** By run: its label, or else its agent. */
  readonly #names = new Map<string, string>();
  readonly #calls = new Map<string, Call>();
  /** Those that may still get a result. */
  readonly #open = new Set<Call>();
  readonly #requests = new Map<string, HumanRequest>();

  add(event: SessionEvent): void {
    const { run = "", agent, label } = event;
    // What is said to a run, rather than by it, comes without its label.
    const name = label ?? this.#names.get(run) ?? agent;
    if (run && name) this.#names.set(run, name);
    if (event.seq === undefined) this.#addFragment(event);
    else if (event.seq > this.seq.peek()) {
      this.seq.value = event.seq;
      this.#addStored(event);
    }
  }

  /** For when the rest of the turn under way will not come, or would come after a gap. */
  dropFragments(): void {
    this.steps.peek().at(-1)?.dropFragments();
  }

  /**
   * A crash stores no event. It shows in a session that nobody is running, with calls in a step that never ended.
   * `session` was read after the events up to `seq`.
   */
  noteInterruptions(session: Session, seq: number): void {
    for (const call of this.#open) {
      const { seq: own = 0, step } = call.event;
      const isOver = step > session.step || isFinished(session) || (session.interrupted && !session.pending);
      const isCut = own <= seq && session.status !== "running" && isOver;
      call.result.value = isCut ? (call.result.peek() ?? interruptionOf(call, session.step)) : undefined;
      if (isCut && isFinished(session)) this.#open.delete(call);
    }
  }

  #addFragment(event: SessionEvent): void {
    if (event.type === "thought") this.#laneOf(event).thinking.value += event.content;
    if (event.type === "message") this.#laneOf(event).saying.value += event.content;
    if (event.type !== "tool_output") return;
    const output = this.#calls.get(keyOf(event))?.output;
    if (output) output.value = (output.value + event.content).slice(-MAX_LIVE_OUTPUT_CHARS);
  }

  #addStored(event: SessionEvent): void {
    switch (event.type) {
      case "thought":
        this.#turnOf(event).add({ kind: "thought", text: event.content });
        break;
      case "message":
        this.#addMessage(event);
        break;
      case "tool_call": {
        const call = new Call(event);
        this.#calls.set(keyOf(event), call);
        this.#open.add(call);
        this.#turnOf(event).add({ kind: "call", call });
        break;
      }
      case "tool_result":
        this.#addResult(event);
        break;
      case "lakeview_summary":
        this.#turnOf(event).summary.value = event;
        break;
      case "input_request":
        this.#requests.set(event.request_id, event.request);
        break;
      case "input_resolved": {
        const request = this.#requests.get(event.request_id);
        if (request) this.#say({ type: "answered", request, outcome: event });
        break;
      }
      case "review_resolved":
        if (event.decision === "approve") {
          this.approval.value = event;
          this.approvals.value += 1;
        }
        this.#say({ type: "reviewed", outcome: event });
        break;
      case "notice":
        if (event.run) this.#note(event, event.message);
        else this.#addNotice(event);
        break;
      case "compaction":
        this.#note(
          event,
          `Compacted the history: ${tokens(event.tokens_before)} became ${tokens(event.tokens_after)}.`,
        );
        break;
      case "review_request":
        this.#note(event, "The changes are ready for review.");
        break;
      case "evidence.run":
        this.#addTrial(event);
        break;
      case "attempts.started":
        this.hasAttempts.value = true;
        this.#note(event, event.message);
        if (!event.run) this.#say({ type: "attempts", message: event.message });
        break;
      case "process.signal":
        this.#note(event, event.message);
        this.#say({ type: "notice", step: event.step, code: "signal", message: `The signal ${event.name} has come.` });
        break;
      case "tool_output":
        break;
      default:
        if (event.type.startsWith("process.")) this.hasProcess.value = true;
        this.#note(event, event.message);
    }
  }

  #addMessage(event: EventOf<"message">): void {
    const fromUser = event.role === "user";
    if (!event.run) this.#say(event);
    if (!event.run && (fromUser || event.step === 0)) return;
    this.#turnOf(event).add({ kind: fromUser ? "brief" : "report", text: event.content });
  }

  #addNotice(event: EventOf<"notice">): void {
    this.dropFragments();
    this.#say(event);
    const approval = this.approval.peek();
    if (approval && event.code === "pushed") this.approval.value = { ...approval, pushed: true };
    // A fork has its parent's approvals in its history, and they are the parent's to publish.
    if (event.code === "pull_request" || event.code === "forked") this.approval.value = undefined;
    if (event.code !== "cancelled") return;
    for (const call of this.#open) call.result.value = interruptionOf(call, event.step);
    this.#open.clear();
  }

  #addResult(event: EventOf<"tool_result">): void {
    const call = this.#calls.get(keyOf(event));
    if (!call) return;
    if (event.tool_name === "baton.check" && !event.run) this.checkOutput.value = event.output;
    this.#open.delete(call);
    call.result.value = event;
    call.output.value = "";
    // A call that waited for a human or a sub-agent is also the work of the step that finished it.
    if (call.event.step !== event.step) this.#laneOf(event).add({ kind: "call", call });
  }

  #addTrial(event: EventOf<`${string}.${string}`>): void {
    const { message, tree, command, exit_code, output } = event;
    const trial = {
      tree: String(tree),
      command: String(command),
      exit_code: Number(exit_code),
      output: String(output),
    };
    this.#laneOf(event).add({ kind: "trial", text: message, trial });
  }

  #say(remark: Remark): void {
    this.chat.value = [...this.chat.peek(), remark];
  }

  #note(event: SessionEvent, text: string): void {
    this.#laneOf(event).add({ kind: "note", text });
  }

  /** The lane of an event that shows its turn to be stored. */
  #turnOf(event: SessionEvent): Lane {
    const lane = this.#laneOf(event);
    lane.dropFragments();
    return lane;
  }

  #laneOf({ step: number, run = "" }: SessionEvent): Lane {
    let step = this.steps.peek().findLast((known) => known.number <= number);
    if (step?.number !== number) {
      step = new Step(number);
      this.steps.value = [...this.steps.peek(), step].sort((a, b) => a.number - b.number);
    }
    return step.lane(run, this.#names);
  }
}

/** A call that outlasted its step was waiting, perhaps for a sub-agent, whose finished work is not undone. */
function interruptionOf({ event, output }: Call, lastCompleteStep: number): Result {
  const { step, call_id, tool_name } = event;
  const ending = step <= lastCompleteStep || tool_name === "delegate" ? "unfinished" : "undone";
  const text = `${output.peek()}\n${ENDINGS[ending]}`.trim();
  return { type: "tool_result", step, call_id, tool_name, ok: false, output: text, ending };
}

function keyOf({ run = "", call_id }: { run?: string; call_id: string }): string {
  return `${run} ${call_id}`;
}
