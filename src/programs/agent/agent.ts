import type { Outcome, Program, Step } from "../../sessions/index.ts";
import { inShape } from "./answer.ts";
import { callerOf, remindOfCall } from "./caller.ts";
import { runCalls } from "./calls.ts";
import { withFittedHistory } from "./compaction.ts";
import { define, type Kit } from "./definition.ts";
import { runExecutor } from "./executor.ts";
import type { AgentFile } from "./format.ts";
import { heldForLooping } from "./loop-guard.ts";
import { withinAttempt } from "./retries.ts";

export function agentProgram(file: AgentFile, kit: Kit): Program {
  const executor = file.execution.executor === undefined ? undefined : kit.executors[file.execution.executor];
  async function work(step: Step): Promise<Outcome> {
    if (!executor) return takeTurn(file, kit, step);
    return inShape(await runExecutor(file, executor, kit, step), step.brief.answerSchema, kit.prompts, step);
  }
  return {
    models: executor ? [] : [file.model, "fast"],
    sharesHistory: true,
    takesTerms: !executor,
    step: (step) => withinAttempt(file, kit.prompts, step, work),
  };
}

/** One model turn and the tool calls it asked for. */
async function takeTurn(file: AgentFile, kit: Kit, step: Step): Promise<Outcome> {
  const agent = await step.pin(definitionKey(step), () => define(file, kit, step));
  const held = heldForLooping(kit.prompts, step);
  if (held) return held;

  const caller = callerOf(agent, step);
  const { purpose = "step", maxTokens, answerSchema: schema = caller.schema } = step.brief;
  const theirs = caller.tools.map(({ name, description = "", parameters }) => ({ name, description, parameters }));
  const offered = { ...agent, tools: caller.isOwed ? theirs : [...agent.tools, ...theirs] };
  const { text, calls } = await step.reply((call) =>
    withFittedHistory(offered, kit, step, (messages) =>
      call({ model: agent.model, purpose, maxTokens, messages, tools: offered.tools, mustCall: caller.isOwed, schema }),
    ),
  );
  if (calls.length === 0 && caller.isOwed) return remindOfCall(caller, kit.prompts, step);
  const outcome: Outcome =
    calls.length > 0 ? await runCalls(calls, offered, caller.tools, kit, step) : { kind: "done", result: text };
  if (outcome.kind !== "done") return outcome;
  if (wasInterrupted(step)) return { kind: "again" };
  return remindedOfQuestions(kit, step) ? { kind: "continue" } : inShape(outcome, schema, kit.prompts, step);
}

/** An agent that takes a session over has a definition of its own, and so has each attempt that it goes on as. */
function definitionKey(step: Step): string {
  return ["definition", step.all("handed_over").length, step.all("succeeded").at(-1)?.from].filter(Boolean).join(" ");
}

/** Whether the user spoke after the model did, which happens when a turn is finished in a later request. */
function wasInterrupted({ entries }: Step): boolean {
  const last = entries.findLast((entry) => entry.kind === "turn" || (entry.kind === "input" && entry.from === "user"));
  return last?.kind === "input";
}

/** Ending would drop the sub-agents that wait for an answer. A master is told so once, and may then insist. */
function remindedOfQuestions({ prompts }: Kit, step: Step): boolean {
  const questions = step.children.questions();
  if (questions.length === 0 || step.recorded("input", "questions", step.turn - 1)) return false;
  step.record(
    { kind: "input", from: "baton", content: prompts.render("agent/open-questions", { questions }) },
    "questions",
  );
  return true;
}
