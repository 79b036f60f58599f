// The functions that a session's client offers. The agent calls them like its own, and the client gives the result.

import { newId } from "../../lib/ids.ts";
import type { Prompts } from "../../lib/prompts.ts";
import type { Outcome, Step } from "../../sessions/index.ts";
import type { Tool } from "../../tools/index.ts";
import type { Definition } from "./definition.ts";

const MAX_NAME_CHARS = 64;
const MAX_REMINDERS = 2;
const REMINDER = "must call";

export interface Caller {
  tools: Tool[];
  /** This turn must call one of them. */
  isOwed: boolean;
  /** Of the final answer. */
  schema?: object;
}

/** The client's terms as they stood when this turn's reply was asked for, so that a replay sees the same. */
export function callerOf(agent: Definition, step: Step): Caller {
  const reply = step.recorded("turn", "reply");
  const end = reply ? step.entries.lastIndexOf(reply) : step.entries.length;
  const entry = step.all("caller_terms").findLast((terms) => step.entries.lastIndexOf(terms) < end);
  if (!entry) return { tools: [], isOwed: false };
  const { tools, mustCall, schema } = entry.terms;
  // Several attempts would each have the client act.
  if (!step.isRoot) return { tools: [], isOwed: false, schema };

  const taken = [...agent.tools, ...tools].map(({ name }) => name);
  const offered = tools.map(({ name, description, parameters }, index): Tool => {
    const clashes = taken.indexOf(name) < agent.tools.length;
    const shown = clashes ? `caller${index + 1}_${name}`.slice(0, MAX_NAME_CHARS) : name;
    return {
      name: shown,
      description,
      parameters,
      access: "write",
      plan: (args, { prompts }) => planOf(name, args, prompts),
    };
  });
  const since = step.entries.slice(step.entries.lastIndexOf(entry), end);
  const hasCalled = since.some((it) => it.kind === "asked" && it.request.kind === "tool_call");
  return { tools: offered, isOwed: mustCall === true && !hasCalled, schema };
}

function planOf(name: string, args: Record<string, unknown>, prompts: Prompts): ReturnType<Tool["plan"]> {
  return {
    subjects: [JSON.stringify(args)],
    async await(step, key) {
      const prompt = `Waiting for the client to run \`${name}\`.`;
      const answer = step.ask(key, { kind: "tool_call", prompt, call_id: newId().slice(0, 8), tool_name: name, args });
      if (!answer) return undefined;
      if (answer.decision === "reject") return { ok: false, output: prompts.render("agent/no-output") };
      return { ok: true, output: answer.text ?? "" };
    },
  };
}

/** For a model that was to call one of the client's functions, and has only answered. */
export function remindOfCall({ tools }: Caller, prompts: Prompts, step: Step): Outcome {
  const names = tools.map(({ name }) => name).join(", ");
  if (step.recorded("input", REMINDER, step.turn - MAX_REMINDERS) && step.recorded("input", REMINDER, step.turn - 1)) {
    const message = `The model would not call ${names}, which \`tool_choice\` requires.`;
    return { kind: "fail", error: { code: "bad_reply", message } };
  }
  step.record({ kind: "input", from: "baton", content: prompts.render("agent/must-call", { names }) }, REMINDER);
  return { kind: "again" };
}
