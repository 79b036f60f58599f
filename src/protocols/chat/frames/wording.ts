import { code } from "../../../lib/showing/markdown.ts";
import { oneLine } from "../../../lib/text.ts";
import type { SessionEvent } from "../../../sessions/index.ts";
import { readCall } from "../../../tools/index.ts";

const MAX_LINE_CHARS = 160;
const ASKED_IN_WORDS = ["question", "plan", "checkpoint"];

type Of<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;

/** The text that an event puts in the reply's `content`: answers and questions, never progress. */
export function contentOf(event: SessionEvent, chat: boolean): string | undefined {
  if (event.type === "message" && event.role === "assistant" && event.agent === undefined) return event.content;
  // The chat dialect closes every reply with the pending request, whatever its kind.
  return !chat && event.type === "input_request" && ASKED_IN_WORDS.includes(event.kind) ? event.prompt : undefined;
}

/** An event as one line for a reasoning panel. Thoughts and live output are their own text. */
export function lineOf(event: SessionEvent): string {
  switch (event.type) {
    case "thought":
    case "message":
    case "tool_output":
      return event.content;
    case "tool_call":
      return `→ ${callLine(event)}`;
    case "tool_result":
      return resultLine(event, readCall(event.tool_name, {}).ended ?? `${code(event.tool_name)} finished`);
    case "lakeview_summary":
      return `${event.tags.replace(/[A-Z_·]/g, "").replace(/ +/g, " ")} **${event.task}**${event.details ? `: ${event.details}` : ""}`.trim();
    case "review_request":
      return "⏸ The changes are ready for review.";
    case "input_request":
      return `⏸ ${oneLine(event.prompt, MAX_LINE_CHARS)}`;
    case "review_resolved":
    case "input_resolved":
      return `▶ ${{ approve: "Approved", reject: "Rejected", reply: "Answered", withdrawn: "Request withdrawn" }[event.decision]}.`;
    case "notice":
      return `ℹ ${event.message}`;
    case "compaction":
      return `ℹ ${event.method === "prune" ? "Dropped old output" : "Summarised older turns"}: about ${event.tokens_before} tokens became ${event.tokens_after}.`;
    default:
      return `◆ ${event.message}`;
  }
}

export function callLine({ tool_name, args }: Of<"tool_call">): string {
  const { verb, subjects } = readCall(tool_name, args);
  return [verb, ...subjects.map((text) => text && code(oneLine(text, MAX_LINE_CHARS)))].filter(Boolean).join(" ");
}

/** How a call ended. `action` names the call, and is empty where the result goes on the call's own line. */
export function resultLine({ ok, output, exit_code }: Of<"tool_result">, action: string): string {
  if (ok) return `✓ ${action}`.trimEnd();
  const cause = exit_code ? `exit code ${exit_code}` : code(oneLine(output, MAX_LINE_CHARS) || "failed");
  return action ? `✗ ${action}: ${cause}` : `✗ ${cause}`;
}
