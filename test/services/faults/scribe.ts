import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { ScriptedReply, UpstreamRequest } from "../../support/upstream.ts";

export const LINES = ["one", "two", "three"];
const CALLS_PER_TURN = 2;
const THINKING_MS = 100;
const ASK_FIRST = "Ask where to append the lines";

export function taskFor(file: string): string {
  return `Append the lines to ${file}`;
}

export function teamTaskFor(files: string[]): string {
  return `Have the team append the lines to ${files.join(" ")}`;
}

/**
 * A model that appends `LINES` to the file that its task names, or that it has to ask for. It goes by the history alone,
 * so it repeats a call that was interrupted. Each command also adds an id of its own to `ledger`, outside the checkout,
 * where nothing is undone.
 */
export async function scribe({ agent, body: { messages } }: UpstreamRequest, ledger: string): Promise<ScriptedReply> {
  await setTimeout(THINKING_MS);
  const task = String(messages.find(({ role }) => role === "user").content);
  const results = messages.filter(({ role }) => role === "tool").map(({ content }) => String(content));
  if (agent === "master") return master(task, results);
  const asks = task.startsWith(ASK_FIRST);
  if (asks && results.length === 0) return { calls: [{ name: "ask_user", args: { question: "Which file?" } }] };

  const file = asks ? results[0] : task.split(" ").at(-1);
  const missing = LINES.filter((line) => !results.some((result) => result.includes(`appended ${line}`)));
  if (missing.length === 0) return { calls: [{ name: "task_done", args: { summary: `Wrote ${file}.` } }] };

  const append = (line: string) =>
    `echo ${line} >> ${file}; echo ${randomUUID()} >> ${ledger}; sleep 0.1; echo appended ${line}`;
  return { calls: missing.slice(0, CALLS_PER_TURN).map((line) => ({ name: "bash", args: { command: append(line) } })) };
}

/** Sets two sub-agents to work side by side. The second learns its file only from the answer to its question. */
function master(task: string, results: string[]): ScriptedReply {
  const [first, second] = task.split(" ").slice(-2);
  const delegate = (agent: string, task: string) => ({ name: "delegate", args: { agent, task } });
  if (results.length === 0)
    return { calls: [delegate("coder", taskFor(first)), delegate("tester", `${ASK_FIRST} that go with ${first}`)] };
  if (results.at(-1).includes("Which file?")) return { calls: [delegate("tester", second)] };
  return { calls: [{ name: "task_done", args: { summary: results.at(-1) } }] };
}
