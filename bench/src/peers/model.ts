import { OpenAI } from "openai";
import { SYSTEM, TOOL, TOOL_RESULT } from "../script.ts";
import type { Emit } from "./front.ts";

export type Message = OpenAI.ChatCompletionMessageParam;
type Turn = OpenAI.ChatCompletionAssistantMessageParam;

const openai = new OpenAI({ maxRetries: 0 });
const histories = new Map<string, Message[]>();

/** Kept in memory, as Baton keeps a recent session's, so that a step reads none of it from the database. */
export function historyOf(session: string, task: string | undefined): Message[] {
  const history = histories.get(session) ?? [{ role: "system", content: SYSTEM }];
  histories.set(session, history);
  if (task) history.push({ role: "user", content: task });
  return history;
}

export async function callModel(messages: Message[], emit: Emit): Promise<Turn> {
  const tools = [{ type: "function", function: TOOL } as const];
  const stream = await openai.chat.completions.create({ model: "scripted", stream: true, messages, tools });
  const calls: OpenAI.ChatCompletionMessageFunctionToolCall[] = [];
  let content = "";
  for await (const { choices } of stream) {
    const delta = choices[0]?.delta ?? {};
    emit(delta);
    content += delta.content ?? "";
    for (const { id = "", function: { name = "", arguments: args = "" } = {} } of delta.tool_calls ?? []) {
      calls.push({ id, type: "function", function: { name, arguments: args } });
    }
  }
  return { role: "assistant", content, tool_calls: calls };
}

export async function callTool({ tool_calls: calls }: Turn): Promise<Message> {
  return { role: "tool", tool_call_id: calls?.[0]?.id ?? "", content: TOOL_RESULT };
}
