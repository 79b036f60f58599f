import { Failure } from "../failure.ts";
import { newId } from "../ids.ts";
import type { Gateway } from "../models/gateway.ts";
import type { Message } from "../models/types.ts";
import { textOf } from "../sessions/entries.ts";
import { CHAT_SUFFIX, type Command } from "./command.ts";
import { markerOf } from "./marker.ts";
import { type Exchange, tokenUsage } from "./response.ts";
import type { Transcript } from "./transcript.ts";

export const UTILITY_MODEL = "utility";

/** `summary` will replace the chat's history, and `follow_ups` would become buttons that send messages. */
type Chore = "text" | "summary" | "follow_ups";

/** How frontends open the prompts that they send for their own purposes, to the model of the chat. */
const PROMPTS: { chore: Chore; in: "system" | "user"; opens: RegExp; has?: string }[] = [
  // Open WebUI
  { chore: "follow_ups", in: "user", opens: /^### Task:\s*Suggest [^\n]{0,40}follow-up/i, has: "<chat_history>" },
  { chore: "text", in: "user", opens: /^### Task:\s*You are an autocompletion system/i },
  { chore: "text", in: "user", opens: /^### Task:/, has: "<chat_history>" },
  // LibreChat
  { chore: "text", in: "user", opens: /^Provide a concise, 5-word-or-less title/i },
  { chore: "text", in: "user", opens: /^Analyze this conversation and provide:/i },
  // Continue
  { chore: "text", in: "user", opens: /^Given the following\.\.\. please reply with/i },
  // aichat
  { chore: "summary", in: "user", opens: /^Summarize the discussion briefly/i },
  // LobeChat
  { chore: "text", in: "system", opens: /^You are a professional conversation summarizer/i },
  { chore: "summary", in: "system", opens: /^You're an assistant who's good at extracting key takeaways/i },
];

function choreIn({ instructions, latest }: Transcript): Chore | undefined {
  const text = { system: instructions, user: textOf(latest.at(-1) ?? "").trimStart() };
  return PROMPTS.find((prompt) => prompt.opens.test(text[prompt.in]) && text[prompt.in].includes(prompt.has ?? ""))
    ?.chore;
}

/** If the command is a frontend's own errand: one call to the fast model, with no tools and no session. */
export function housekeeping(
  gateway: Gateway,
  { transcript, creation, sessionId, chat }: Command,
): Exchange | undefined {
  const recognised = chat || sessionId === undefined ? choreIn(transcript) : undefined;
  const chore = recognised ?? (creation.program === UTILITY_MODEL ? "text" : undefined);
  if (!chore) return undefined;
  gateway.model("fast");
  if (transcript.history.length === 0) {
    throw new Failure("invalid_request", `\`${UTILITY_MODEL}\` needs a message.`, { param: "messages" });
  }
  return {
    id: newId(),
    async run(audience, signal) {
      if (chore === "follow_ups") {
        // A suggested "approve" would put a commit one stray click away.
        audience.say('{"follow_ups": []}');
        return { advanced: false, usage: tokenUsage({ prompt_tokens: 0, completion_tokens: 0, cached_tokens: 0 }) };
      }
      const reply = await gateway.complete({
        model: "fast",
        purpose: "utility",
        messages: messagesOf(transcript),
        signal,
      });
      if (chore === "summary" && transcript.marked) audience.say(markerOf(transcript.marked), true);
      audience.say(reply.text);
      return { advanced: false, usage: tokenUsage(reply.usage) };
    },
  };
}

function messagesOf({ instructions, history }: Transcript): Message[] {
  const said = history.map(
    ({ role, content }): Message => (role === "user" ? { role, content } : { role, text: textOf(content), calls: [] }),
  );
  return instructions ? [{ role: "system", content: instructions }, ...said] : said;
}

/** The ids that `GET /v1/models` lists. Frontends preselect the first, so the chat forms lead. */
export function modelIds(programs: string[]): string[] {
  return [...programs.map((name) => name + CHAT_SUFFIX), ...programs, UTILITY_MODEL];
}
