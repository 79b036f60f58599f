import { stripVTControlCharacters } from "node:util";
import { type Component, truncateToWidth } from "@earendil-works/pi-tui";
import { inert } from "../../lib/showing/inert.ts";
import { oneLine, tail } from "../../lib/text.ts";
import type { Fragment } from "../terminal/display.ts";
import { painted } from "../terminal/paint.ts";
import { wrapped } from "../terminal/wrap.ts";

const MAX_FLOW_CHARS = 4_000;
const MAX_KEPT_THOUGHT_CHARS = 300;
const MAX_LINES = 8;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const SPIN_MS = 120;

/** What stands between the transcript and the input: the step under way, or the question that is open. */
export class Live implements Component {
  question = "";
  doing = "";
  /** When the work under way began. */
  since: number | undefined;
  /** By source. */
  readonly #flows = new Map<string, Fragment>();
  #thought = "";
  readonly #rows: () => number;

  constructor(rows: () => number) {
    this.#rows = rows;
  }

  add({ kind, source, text }: Fragment): void {
    const last = this.#flows.get(source);
    this.#flows.set(source, {
      kind,
      source,
      text: tail((last?.kind === kind ? last.text : "") + text, MAX_FLOW_CHARS),
    });
    if (kind === "thought" && !source && this.#thought.length < MAX_FLOW_CHARS) this.#thought += text;
  }

  /** Forgets the step, and returns how the agent's thought in it began. */
  clear(): string {
    const thought = oneLine(this.#thought, MAX_KEPT_THOUGHT_CHARS);
    this.#flows.clear();
    [this.#thought, this.doing] = ["", ""];
    return thought;
  }

  render(width: number): string[] {
    if (this.question) return wrapped(painted("bold", this.question), width);
    if (this.since === undefined) return [];
    // A line that changes above the top of the screen makes the library draw everything again.
    const room = Math.max(1, Math.min(MAX_LINES, Math.floor(this.#rows() / 3)));
    const each = Math.max(1, Math.floor(room / this.#flows.size));
    const lines = [...this.#flows.values()].flatMap((flow) => linesOf(flow, width, each)).slice(-room);
    const ms = Date.now() - this.since;
    const spinner = painted("cyan", SPINNER.charAt(Math.floor(ms / SPIN_MS) % SPINNER.length));
    const status = painted("dim", `${Math.floor(ms / 1000)} s  ${oneLine(this.doing, width) || "Working"}`);
    return [...lines, truncateToWidth(`${spinner} ${status}`, width, "…")];
  }

  invalidate(): void {}
}

function linesOf({ kind, source, text }: Fragment, width: number, most: number): string[] {
  const label = source ? `[${source}] ` : "";
  const shown = inert(kind === "output" ? stripVTControlCharacters(text).replace(/\r\n?/g, "\n") : text).trim();
  return wrapped(shown, Math.max(1, width - label.length))
    .slice(-most)
    .map((line) => truncateToWidth(painted(kind === "answer" ? [] : "dim", label + line), width, ""));
}
