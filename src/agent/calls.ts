import type { ToolCall } from "../models/types.ts";
import type { ToolResult } from "../sessions/entries.ts";
import type { Outcome, Step } from "../sessions/program.ts";
import { askUser } from "../tools/ask-user.ts";
import type { Plan } from "../tools/tool.ts";
import type { Definition, Kit } from "./definition.ts";
import { permit } from "./permit.ts";

/** Runs a turn's calls in order. A call that has to wait holds up the rest, and a replay resumes from it. */
export async function runCalls(calls: ToolCall[], agent: Definition, kit: Kit, step: Step): Promise<Outcome> {
  let ending: Outcome | undefined;
  let heardBack = false;
  for (const [position, call] of calls.entries()) {
    const key = `call/${position}`;
    const plan = planOf(call, agent, kit);
    const stored = step.resultOf(key);
    const result = stored ?? (await runCall(call, plan, key, kit, step));
    if (!result) return { kind: "wait" };
    if (result.ok && typeof plan !== "string") ending ??= plan.outcome;
    heardBack ||= !stored && result.ok && call.name === askUser.name;
  }
  // Whoever answers a question expects the model to read the answer now, not in the next request.
  return heardBack ? { kind: "again" } : (ending ?? { kind: "continue" });
}

/** A string is the reason why the call cannot run, in words for the model. */
function planOf(call: ToolCall, agent: Definition, { tools, prompts }: Kit): Plan | string {
  const offered = agent.tools.map(({ name }) => name);
  const tool = offered.includes(call.name) ? tools.find(({ name }) => name === call.name) : undefined;
  if (!tool) return prompts.render("agent/unknown-tool", { name: call.name, tools: offered.join(", ") });
  if (call.defect) return call.defect;
  const plan = tool.plan(JSON.parse(call.arguments));
  return typeof plan === "string" ? prompts.render("agent/bad-arguments", { name: call.name, problem: plan }) : plan;
}

async function runCall(
  call: ToolCall,
  plan: Plan | string,
  key: string,
  kit: Kit,
  step: Step,
): Promise<ToolResult | undefined> {
  const named = { callId: call.id, tool: call.name };
  const settle = (result: ToolResult): Promise<ToolResult> =>
    step.effect(key, { ...named, readOnly: true, run: async () => result });
  if (typeof plan === "string") return settle({ ok: false, output: plan, malformed: true });

  const verdict = await permit(call, plan, key, kit, step);
  if (verdict.kind === "wait") return undefined;
  if (verdict.kind === "refuse") return settle({ ok: false, output: verdict.reason });
  if ("run" in plan) return step.effect(key, { ...named, readOnly: plan.readOnly, run: plan.run });
  const result = await plan.await(step, key);
  return result && settle(result);
}
