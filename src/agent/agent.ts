import type { Outcome, Program, Step } from "../sessions/program.ts";
import { runCalls } from "./calls.ts";
import { withFittedHistory } from "./compaction.ts";
import { define, type Kit } from "./definition.ts";
import type { AgentFile } from "./files.ts";
import { heldForLooping } from "./loop-guard.ts";

export function agentProgram(file: AgentFile, kit: Kit): Program {
  return {
    description: file.metadata.description,
    models: [file.model, "fast"],
    step: (step) => takeTurn(file, kit, step),
  };
}

/** One model turn and the tool calls it asked for. */
async function takeTurn(file: AgentFile, kit: Kit, step: Step): Promise<Outcome> {
  const agent = await step.pin("definition", () => define(file, kit, step));
  if (heldForLooping(kit.prompts, step)) return { kind: "wait" };

  const { text, calls } = await step.reply((call) =>
    withFittedHistory(agent, kit, step, (messages) =>
      call({ model: agent.model, purpose: "step", messages, tools: agent.tools }),
    ),
  );
  const outcome: Outcome = calls.length > 0 ? await runCalls(calls, agent, kit, step) : { kind: "done", result: text };
  return outcome.kind === "done" && wasInterrupted(step) ? { kind: "again" } : outcome;
}

/** Whether the user spoke after the model did, which happens when a turn is finished in a later request. */
function wasInterrupted({ entries }: Step): boolean {
  const last = entries.findLast((entry) => entry.kind === "turn" || (entry.kind === "input" && entry.from === "user"));
  return last?.kind === "input";
}
