/** The documented agent loop, paused after each round of tools. With `delta`, it uses the beta delta channel. */
import { tool } from "@langchain/core/tools";
import { MessagesDeltaValue, MessagesValue, START, StateGraph, StateSchema } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { ChatOpenAI } from "@langchain/openai";
import { z } from "zod";
import { SYSTEM, TOOL, TOOL_RESULT } from "../script.ts";
import { DATABASE_URL, serve } from "./front.ts";

/** By default a checkpoint is written while the next node already runs. The other contenders wait for theirs. */
const DURABLE = { durability: "sync" } as const;

const checkpointer = PostgresSaver.fromConnString(DATABASE_URL);
await checkpointer.setup();

const tools = [tool(async () => TOOL_RESULT, { ...TOOL, schema: TOOL.parameters })];
const model = new ChatOpenAI({ model: "scripted", maxRetries: 0 }).bindTools(tools);
const agent = new StateGraph(
  new StateSchema({ messages: process.argv[2] === "delta" ? MessagesDeltaValue : MessagesValue }),
)
  .addNode("model", async ({ messages }) => ({
    messages: [await model.invoke([{ role: "system", content: SYSTEM }, ...messages])],
  }))
  .addNode("tools", new ToolNode(tools))
  .addEdge(START, "model")
  .addEdge("model", "tools")
  .addEdge("tools", "model")
  .compile({ checkpointer, interruptAfter: ["tools"] });

type Chain = (thread_id: string) => Promise<{ value: number }>;
const chains = new Map<number, Chain>();

function chainOf(length: number): Chain {
  const nodes = Array.from({ length }, (_, value): [string, () => { value: number }] => [
    `n${value}`,
    () => ({ value }),
  ]);
  const graph = new StateGraph(new StateSchema({ value: z.number() }))
    .addSequence(nodes)
    .addEdge(START, "n0")
    .compile({ checkpointer });
  return (thread_id) =>
    graph.invoke({ value: -1 }, { ...DURABLE, configurable: { thread_id }, recursionLimit: length + 1 });
}

await serve({
  async step(thread_id, task, emit) {
    const input = task ? { messages: [{ role: "user", content: task }] } : null;
    const stream = await agent.stream(input, { ...DURABLE, configurable: { thread_id }, streamMode: "messages" });
    for await (const [{ content, additional_kwargs: extra }] of stream) {
      emit({ content, reasoning_content: extra.reasoning_content });
    }
  },
  async chain(session, length) {
    const chain = chains.get(length) ?? chainOf(length);
    chains.set(length, chain);
    return (await chain(session)).value;
  },
});
