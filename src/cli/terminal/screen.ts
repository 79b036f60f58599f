import { inert } from "../../lib/showing/inert.ts";
import { oneLine } from "../../lib/text.ts";
import { callLine } from "../../protocols/chat/frames/wording.ts";
import type { SessionEvent, SessionView } from "../../sessions/index.ts";
import type { Piece } from "./client.ts";
import type { Display } from "./display.ts";
import { painted } from "./paint.ts";

const MAX_LINE_CHARS = 200;

type Summary = Extract<SessionEvent, { type: "lakeview_summary" }>;

/** What a run shows as it goes: a line for each step, its notices, and the answer. */
export class Screen {
  /** The last thing that the program said to the user. */
  answer = "";
  /** The last notice, which may already have told of an error. */
  notice = "";
  readonly #display: Display;
  #sessionId: string | undefined;
  #events: SessionEvent[] = [];
  #content = "";

  constructor(display: Display) {
    this.#display = display;
  }

  /** Lines that are already painted or inert. */
  print(...lines: string[]): void {
    this.#display.print(lines.join("\n"));
  }

  doing(text: string): void {
    this.#display.doing(text);
  }

  /** As soon as it is known, because a process that is killed has no last words. */
  nameSession(id: string): void {
    if (id !== this.#sessionId) this.print(painted("dim", `Session ${id}`));
    this.#sessionId = id;
  }

  take({ content, event }: Piece): void {
    this.#content += content;
    if (content) this.#display.flow?.({ kind: "answer", source: "", text: content });
    if (!event) return;
    if (event.type === "notice") this.#warn(event);
    else if (!event.partial) this.#events.push(event);
    const source = event.label ?? event.agent ?? "";
    if (event.type === "thought") this.#display.flow?.({ kind: "thought", source, text: event.content });
    if (event.type === "tool_output") this.#display.flow?.({ kind: "output", source, text: event.content });
    if (event.type === "evidence.run") this.doing(event.message);
    if (event.type === "tool_call") this.doing(callLine(event));
  }

  #tell(prose: string): void {
    this.print(this.#display.fit?.(prose) ?? prose);
  }

  #warn({ code, message }: { code: string; message: string }): void {
    this.notice = message;
    // The run's ending says that.
    if (code !== "cancelled") this.#tell(painted("yellow", `     ! ${message}`));
  }

  /** With no session, the step has failed. The prompt of a request that it ended in is shown with its question. */
  endStep(session?: SessionView): void {
    const [events, content] = [this.#events, this.#content.replace(session?.pending?.prompt ?? "", "").trim()];
    [this.#events, this.#content] = [[], ""];
    this.#display.settle?.();
    if (!session) return;
    const step = events.at(-1)?.step;
    const labels = [...new Set(events.map(({ label }) => label).filter(Boolean))].sort();
    const isCut = session.status === "cancelled" && (step ?? 0) > session.step;
    for (const label of step === undefined ? [] : labels[0] ? labels : [undefined]) {
      const own = events.filter((event) => label === undefined || event.label === label);
      const line = isCut ? cutLineFor(own) : lineFor(own, content !== "");
      if (line) this.#tell(`${painted("dim", `${String(step).padStart(4)}${label ? ` [${label}]` : ""}`)} ${line}`);
    }
    if (!content) return;
    this.answer = content;
    this.print("", inert(content), "");
  }
}

function callsIn(events: SessionEvent[]): string {
  return events
    .filter((event) => event.type === "tool_call")
    .map(callLine)
    .join("; ");
}

function cutLineFor(events: SessionEvent[]): string {
  const calls = oneLine(callsIn(events), MAX_LINE_CHARS);
  return calls && painted("yellow", `■ Stopped in: ${calls}`);
}

/** The rules give an agent's step a headline and a sentence with one subject, which say the same. One is enough. */
function wordsOf({ task, details, source, tags }: Summary, answerFollows: boolean): [string, string] {
  if (source !== "rules" || task.split(" ")[0] !== details.split(" ")[0]) return [task, details];
  return [answerFollows && tags.includes("REPORT") ? task : details, ""];
}

/** The step's summary, and with summaries off its calls. */
function lineFor(events: SessionEvent[], answerFollows: boolean): string {
  const summary = events.findLast((event) => event.type === "lakeview_summary");
  const ok = summary?.ok ?? events.every((event) => event.type !== "tool_result" || event.ok);
  const [task, details] = summary ? wordsOf(summary, answerFollows) : [callsIn(events) || "Reply", ""];
  const mark = ok ? painted("green", "✓") : painted("red", "✗");
  return `${mark} ${inert(oneLine(task, MAX_LINE_CHARS))}${details && painted("dim", `  ${oneLine(details, MAX_LINE_CHARS)}`)}`;
}
