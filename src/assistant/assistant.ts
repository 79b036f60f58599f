import { formatTags } from "../lakeview/tags.ts";
import type { Outcome, Program } from "../sessions/program.ts";
import { oneLine } from "../text.ts";
import { runCall } from "../tools/run.ts";
import type { Tool } from "../tools/tool.ts";
import { type Call, decide, toolsFor } from "./decision.ts";
import { type Fact, factOf, isFailure } from "./facts.ts";
import { type Understanding, understand } from "./intent.ts";
import { PHRASES, plainly } from "./plain.ts";
import { remember, rememberReply } from "./remember.ts";
import { checked, wordReply } from "./reply.ts";
import { hasUnheard, hear, type Kit, type Turn } from "./turn.ts";

const CONFIRMATION_SECONDS = 300;
const MAX_DETAILS_CHARS = 120;
const SMALL_TALK = { greeting: "greeting", general_question: "knowledge" } as const;

/** The task assistant. Whatever it says of the user's data comes from the tool that it called in the same turn. */
export function assistantProgram(kit: Kit): Program {
  return { models: ["main", "fast"], perUser: true, step: async (step) => answer(await hear(kit, step)) };
}

async function answer(turn: Turn): Promise<Outcome> {
  const understanding = await understand(turn);
  if (!understanding) return conclude(turn, undefined, { kind: "not_understood" });
  if (understanding.needs_clarification) return clarify(turn, understanding);

  const tools = await toolsFor(turn, understanding);
  const decision = await decide(turn, understanding, tools);
  if (!decision) return conclude(turn, understanding, { kind: "not_planned" });
  if (decision.kind === "noop") return conclude(turn, understanding, smallTalk(understanding));

  const fact = await act(turn, decision, tools);
  return fact ? conclude(turn, understanding, fact, decision.tool) : { kind: "wait" };
}

function smallTalk({ intent }: Understanding): Fact {
  return { kind: intent === "greeting" || intent === "general_question" ? SMALL_TALK[intent] : "chat" };
}

/** Undefined while the call waits for its confirmation. */
async function act({ kit, step, id }: Turn, { tool, args }: Call, tools: Tool[]): Promise<Fact | undefined> {
  const call = { id: `call_${id}`, name: tool, arguments: JSON.stringify(args) };
  step.record({ kind: "event", event: { type: "tool_call", call_id: call.id, tool_name: tool, args } }, "call");
  // An MCP server may have gone, or changed its tool, while the call waited.
  const planned = tools.find(({ name }) => name === tool)?.plan(args, { prompts: kit.prompts, team: [] });
  const plan =
    typeof planned === "object" ? planned : { ok: false, output: planned ?? "The tool is no longer available." };
  const policy = { ...kit, confirmationSeconds: CONFIRMATION_SECONDS };
  const result = step.resultOf("call") ?? (await runCall(call, plan, "call", policy, step));
  return result && factOf(tool, result);
}

/** The user's answer begins a new turn, in the same step that reads it. */
async function clarify(turn: Turn, understanding: Understanding): Promise<Outcome> {
  const fact: Fact = { kind: "question" };
  await remember(turn, understanding, fact);
  const prompt = checked(turn, understanding.clarification_question ?? "", fact);
  await rememberReply(turn, prompt);
  if (turn.step.ask("clarification", { kind: "question", prompt })) {
    return hasUnheard(turn.step) ? { kind: "again" } : finish(turn, plainly({ kind: "dropped" }, turn.language), false);
  }
  summarise(turn, prompt, true);
  return { kind: "wait" };
}

async function conclude(
  turn: Turn,
  understanding: Understanding | undefined,
  fact: Fact,
  tool?: string,
): Promise<Outcome> {
  await remember(turn, understanding, fact, tool);
  const reply = await wordReply(turn, fact);
  await rememberReply(turn, reply);
  if (!hasUnheard(turn.step)) return finish(turn, reply, !isFailure(fact));
  // The user met the confirmation with words, which are the next message.
  turn.step.record({ kind: "event", event: { type: "message", role: "assistant", content: reply } }, "said");
  return { kind: "again" };
}

function finish(turn: Turn, reply: string, ok: boolean): Outcome {
  summarise(turn, reply, ok);
  return { kind: "done", result: reply, say: reply };
}

function summarise({ step, language }: Turn, said: string, ok: boolean): void {
  const details = oneLine(said.split("\n")[0] ?? "", MAX_DETAILS_CHARS);
  step.summarise({ task: PHRASES[language].summary, details, tags: formatTags(["REPORT"]), ok });
}
