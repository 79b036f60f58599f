import { Failure } from "../../lib/failure.ts";
import { estimateTokens, type Message } from "../../models/index.ts";
import type { Step, Stored } from "../../sessions/index.ts";
import type { Definition, Kit } from "./definition.ts";
import { digest } from "./digest.ts";
import { type Cut, historyOf, messagesOf } from "./history.ts";

/** Assumed until the model's window is configured, or a refusal shows it. */
const DEFAULT_WINDOW = 128_000;
/** The share of the window that the prompt may fill. The rest is for the reply, and for error in the estimate. */
const FULL = 0.8;
/** Shares of the room that the instructions and the user's words leave. */
const SHARE = { recent: 0.3, summary: 0.2, enoughAfterPruning: 0.6 };
/** No model's window is smaller, so a shorter request is not refused for its size. */
const MIN_SUSPECT_TOKENS = 4_000;
const MIN_SUMMARY_TOKENS = 150;
const MAX_SUMMARY_TOKENS = 3_000;

/** Calls `send` with a history that fits the model, compacting first when it is full and again if the model says so. */
export async function withFittedHistory<T>(
  agent: Definition,
  kit: Kit,
  step: Step,
  send: (messages: Message[]) => Promise<T>,
): Promise<T> {
  const learned = step.all("compaction").at(-1)?.window;
  const configured = kit.gateway.model(agent.model).contextWindow ?? DEFAULT_WINDOW;
  let context = new Context(agent, kit, step, Math.min(configured, learned ?? configured), learned);
  let messages = context.messages();
  if (context.tokens(messages) > context.window * FULL) messages = (await context.compacted())?.keep() ?? messages;

  if (context.tokens(messages) > context.window) {
    const message = `Even compacted, the prompt is larger than the model's window of ${context.window} tokens.`;
    step.record({ kind: "event", event: { type: "notice", code: "context_full", message } }, "context");
  }

  for (;;) {
    try {
      return await send(messages);
    } catch (error) {
      const sent = context.tokens(messages);
      const mayBeSize = error instanceof Failure && error.details.unexplained && sent > MIN_SUSPECT_TOKENS;
      if (!(error instanceof Failure && (error.code === "context_overflow" || mayBeSize))) throw error;
      const stated = error.details.context_window;
      const window = Math.min(sent, context.window, typeof stated === "number" ? stated : sent);
      context = new Context(agent, kit, step, window, window);
      const smaller = await context.compacted(sent);
      if (!smaller) {
        const cure =
          "Compaction frees nothing more. Your own messages are kept whole: replace a long one (edit it in a chat, or fork from before it), shorten AGENTS.md, or use a model with a larger window.";
        throw new Failure(error.code, `${error.message} ${mayBeSize ? "The request may be too large. " : ""}${cure}`);
      }
      // A guess is kept only if it was right.
      if (mayBeSize) return send(smaller.messages).then((reply) => smaller.keep() && reply);
      messages = smaller.keep();
    }
  }
}

/** One agent's history against one window size. */
class Context {
  readonly window: number;
  readonly #agent: Definition;
  readonly #kit: Kit;
  readonly #step: Step;
  readonly #learned: number | undefined;

  constructor(agent: Definition, kit: Kit, step: Step, window: number, learned: number | undefined) {
    this.#agent = agent;
    this.#kit = kit;
    this.#step = step;
    this.window = window;
    this.#learned = learned;
  }

  messages(cut: Cut = this.#cut()): Message[] {
    return [{ role: "system", content: this.#agent.system }, ...historyOf(this.#step.entries, cut, this.#kit.prompts)];
  }

  tokens(messages: Message[]): number {
    return estimateTokens(messages, this.#agent.tools);
  }

  /** Prunes old tool output and, if that is not enough, summarises older turns. Undefined if it frees nothing. */
  async compacted(
    before = this.tokens(this.messages()),
  ): Promise<{ messages: Message[]; keep(): Message[] } | undefined> {
    const { entries } = this.#step;
    const cut = this.#cut();
    const fixed = this.tokens(this.messages({ ...cut, summary: { through: entries.length, text: "" } }));
    const room = Math.max(0, this.window * FULL - fixed);
    const through = Math.max(this.#startOfRecent(cut, room), cut.pruned);

    const pruned = { ...cut, pruned: through };
    let [messages, summary]: [Message[], string | undefined] = [this.messages(pruned), undefined];
    const from = cut.summary?.through ?? 0;
    const older = messagesOf(entries.slice(0, through), from, cut, this.#kit.prompts);
    if (
      this.tokens(messages) > fixed + room * SHARE.enoughAfterPruning &&
      older.some(({ role }) => role === "assistant")
    ) {
      const tokens = Math.min(Math.max(room * SHARE.summary, MIN_SUMMARY_TOKENS), MAX_SUMMARY_TOKENS);
      const job = { model: this.#agent.model, window: this.window, tokens, earlier: cut.summary?.text ?? "", older };
      summary = await digest(job, this.#kit.prompts, this.#step.complete);
      messages = this.messages({ ...pruned, summary: { through, text: summary } });
    }
    const tokens = { before, after: this.tokens(messages) };
    const keep = (): Message[] => {
      this.#step.record({ kind: "compaction", through, summary, window: this.#learned, tokens });
      return messages;
    };
    return tokens.after < before ? { messages, keep } : undefined;
  }

  #cut(): Cut {
    const compactions = this.#step.all("compaction");
    const summarised = compactions.findLast(({ summary }) => summary !== undefined);
    return {
      pruned: compactions.at(-1)?.through ?? 0,
      summary: summarised && { through: summarised.through, text: summarised.summary ?? "" },
      // At about four characters to a token, one turn's results take at most three tenths of the window.
      maxOutputChars: this.window * 1.2,
    };
  }

  /** The position of the oldest turn to keep whole. The latest is kept whenever there is any room for it. */
  #startOfRecent(cut: Cut, room: number): number {
    const entries: readonly Stored[] = this.#step.entries;
    let [start, tokens] = [entries.length, 0];
    for (let position = entries.length - 1; position >= cut.pruned; position--) {
      if (entries[position]?.kind !== "turn") continue;
      const turn = messagesOf(entries.slice(position, start), 0, { ...cut, pruned: 0 }, this.#kit.prompts);
      tokens += estimateTokens(turn);
      if (tokens > room * (start === entries.length ? 1 - SHARE.summary : SHARE.recent)) break;
      start = position;
    }
    return start;
  }
}
