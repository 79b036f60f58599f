import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { ScriptedReply, UpstreamRequest } from "../../support/upstream.ts";

export const LINES = ["one", "two", "three"];
const CALLS_PER_TURN = 2;
const THINKING_MS = 100;

export function taskFor(file: string): string {
  return `Append the lines to ${file}`;
}

/**
 * A model that appends `LINES` to the file that its task names. It goes by the history alone, so it repeats a call that
 * was interrupted. Each command also adds an id of its own to `ledger`, outside the checkout, where nothing is undone.
 */
export async function scribe({ body: { messages } }: UpstreamRequest, ledger: string): Promise<ScriptedReply> {
  await setTimeout(THINKING_MS);
  const file = String(messages.find(({ role }) => role === "user").content)
    .split(" ")
    .at(-1);
  const results = messages.filter(({ role }) => role === "tool").map(({ content }) => String(content));
  const missing = LINES.filter((line) => !results.some((result) => result.includes(`appended ${line}`)));
  if (missing.length === 0) return { calls: [{ name: "task_done", args: { summary: `Wrote ${file}.` } }] };

  const append = (line: string) =>
    `echo ${line} >> ${file}; echo ${randomUUID()} >> ${ledger}; sleep 0.1; echo appended ${line}`;
  return { calls: missing.slice(0, CALLS_PER_TURN).map((line) => ({ name: "bash", args: { command: append(line) } })) };
}
