import { wellFormedJson } from "../../lib/json.ts";
import { allOf } from "../../lib/timing/together.ts";
import type { ToolCall } from "../../models/index.ts";
import type { Call, Outcome, Step, ToolResult } from "../../sessions/index.ts";
import { askUser, callTool, delegate, type Plan, type Tool, toolbox } from "../../tools/index.ts";
import type { Definition, Kit } from "./definition.ts";
import { grantedCommands } from "./grants.ts";

/** Runs a turn's calls in order. `theirs` are the client's tools.
 *  A call that has to wait holds up the rest, and a replay resumes from it. */
export async function runCalls(
  calls: ToolCall[],
  agent: Definition,
  theirs: Tool[],
  given: Kit,
  step: Step,
): Promise<Outcome> {
  const kit = { ...given, tools: toolbox(theirs, given.tools) };
  let ending: Outcome | undefined;
  let heardBack = false;
  async function settled(call: ToolCall): Promise<boolean> {
    const position = calls.indexOf(call);
    const key = `call/${position}`;
    const shown = { ...call, args: JSON.parse(wellFormedJson(call.arguments)) };
    const plan = await planOf(shown, position, agent, kit, step);
    const stored = step.resultOf(key);
    const result = await callTool(step, kit, key, shown, plan);
    if (result?.ok && !("ok" in plan)) ending ??= plan.outcome;
    if (result?.ok && !("ok" in plan) && plan.path) await tellOfFolders(plan.path, agent, kit, step);
    heardBack ||= !stored && result?.ok === true && call.name === askUser.name;
    return result !== undefined;
  }

  for (const group of groupsOf(calls, theirs)) {
    if ((await allOf(group.map(settled))).includes(false)) return { kind: "wait" };
  }
  // Whoever answers a question expects the model to read the answer now, not in the next request.
  return heardBack ? { kind: "again" } : (ending ?? { kind: "continue" });
}

/** Gives the agent the instructions of the folders around `path`, each when it first comes there. */
async function tellOfFolders(path: string, { guided = [] }: Definition, { prompts }: Kit, step: Step): Promise<void> {
  for (const folder of guided.filter((each) => `${path}/`.startsWith(`${each}/`)).sort()) {
    const key = `instructions ${folder}`;
    const { turn, text } = await step.pin(key, async () => ({
      turn: step.turn,
      text: await step.workspace.instructions(folder),
    }));
    if (turn !== step.turn || !text) continue;
    step.record(
      {
        kind: "input",
        from: "baton",
        content: prompts.render("agent/folder-instructions", { folder, text }),
        quiet: true,
      },
      key,
    );
  }
}

/** Delegations that follow one another run side by side, as do calls to the client. Every other call is a group of its own. */
function groupsOf(calls: ToolCall[], theirs: Tool[]): ToolCall[][] {
  const kindOf = ({ name }: ToolCall): unknown =>
    theirs.some((it) => it.name === name) ? theirs : name === delegate.name && name;
  const groups: ToolCall[][] = [];
  for (const call of calls) {
    const last = groups.at(-1);
    if (last?.[0] && kindOf(call) && kindOf(call) === kindOf(last[0])) last.push(call);
    else groups.push([call]);
  }
  return groups;
}

/** What the call would do, or the result that tells the model why it cannot run. */
async function planOf(
  call: ToolCall & Call,
  position: number,
  agent: Definition,
  { tools, prompts, sql }: Kit,
  step: Step,
): Promise<Plan | ToolResult> {
  const { name } = call;
  const malformed = (output: string): ToolResult => ({ ok: false, output, malformed: true });
  const offered = agent.tools.map((tool) => tool.name);
  if (!offered.includes(name))
    return malformed(prompts.render("agent/unknown-tool", { name, tools: offered.join(", ") }));
  if (call.defect) return malformed(call.defect);
  const tool = await tools.find(name, step.signal);
  if (!tool) return { ok: false, output: prompts.render("agent/unavailable-tool", { name }) };

  const pad = agent.scratchpadChars ? { entries: step.all("tool_result"), maxChars: agent.scratchpadChars } : undefined;
  const plan = tool.plan(call.args, { prompts, sql, root: agent.root, team: agent.team, pad, position });
  if (typeof plan === "string") return malformed(prompts.render("agent/bad-arguments", { name, problem: plan }));
  const commands = grantedCommands(agent.grants, tool);
  if (plan.command === undefined || !commands || commands.includes(plan.command)) return plan;
  return malformed(
    prompts.render("agent/forbidden-command", { name, command: plan.command, commands: commands.join(", ") }),
  );
}
