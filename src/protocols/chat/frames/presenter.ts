import { closingFence } from "../../../lib/showing/markdown.ts";
import type { SessionEvent } from "../../../sessions/index.ts";
import { unhidden } from "./hiding-tags.ts";
import { callLine, contentOf, lineOf, resultLine } from "./wording.ts";

export type Piece = { content: string } | { event: SessionEvent; text: string };

/** Lays events out as two running texts, the content and the reasoning, with a blank line between paragraphs. */
export class Presenter {
  readonly #chat: boolean;
  /** The paragraph of content that was written last, and whether more of it may follow. */
  #paragraph = { text: "", open: false };
  /** What the reasoning ends in: nothing yet, a finished line, or the running text of this source. */
  #reasoning: string | undefined;
  /** The calls that await a result, in words. */
  readonly #actions = new Map<string, string>();
  /** The call whose line the reasoning ends in. */
  #lastCall: string | undefined;

  constructor(chat: boolean) {
    this.#chat = chat;
  }

  event(event: SessionEvent): Piece[] {
    const content = contentOf(event, this.#chat);
    if (event.type !== "message") return [this.#progress(event), ...this.say(content ?? "")];
    if (content !== undefined) return this.#content(content, event.partial === true);
    // A child's answer is progress to the user, and their own words are no news.
    return event.role === "assistant" ? [this.#progress({ ...event, type: "thought" })] : [];
  }

  /** Notes that the fragments of a text are complete. */
  endOfText(): void {
    this.#paragraph.open = false;
  }

  say(text: string): Piece[] {
    if (text) this.endOfText();
    return this.#content(text, false);
  }

  #content(text: string, open: boolean): Piece[] {
    if (!text) return [];
    const { text: last, open: continues } = this.#paragraph;
    this.#paragraph = { text: continues ? last + text : text, open };
    // A code block that a model left open would swallow the review that follows it.
    const gap = continues || !last ? "" : `${closingFence(last)}\n\n`;
    return [{ content: gap + (this.#chat ? unhidden(text, continues ? last : "") : text) }];
  }

  #progress(event: SessionEvent): Piece {
    if (event.type === "tool_output" && this.#chat) return { event, text: "" };
    const call = "call_id" in event ? `${event.run ?? ""} ${event.call_id}` : "";
    const followsItsCall = call === this.#lastCall;
    this.#lastCall = event.type === "tool_call" ? call : undefined;
    if (event.type === "tool_result" && followsItsCall && this.#chat) {
      this.#actions.delete(call);
      return { event, text: ` ${resultLine(event, "")}` };
    }

    const source = event.partial ? `${event.type} ${event.run ?? ""}` : "";
    const continues = source !== "" && source === this.#reasoning;
    const gap = continues || this.#reasoning === undefined ? "" : "\n\n";
    const author = event.agent && !continues ? `[${event.label ?? event.agent}] ` : "";
    this.#reasoning = source;
    return { event, text: gap + author + this.#line(event, call) };
  }

  #line(event: SessionEvent, call: string): string {
    if (event.type === "tool_call") this.#actions.set(call, callLine(event));
    const action = this.#actions.get(call);
    if (event.type !== "tool_result" || action === undefined) return lineOf(event);
    this.#actions.delete(call);
    return resultLine(event, action);
  }
}
