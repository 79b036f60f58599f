import type { Gateway } from "../models/gateway.ts";
import type { ToolSpec } from "../models/types.ts";
import type { Prompts } from "../prompts.ts";
import type { Step } from "../sessions/program.ts";
import type { PermissionRule } from "../tools/permissions.ts";
import type { Tool } from "../tools/tool.ts";
import type { AgentFile } from "./files.ts";

/** What every agent is given. */
export interface Kit {
  prompts: Prompts;
  gateway: Pick<Gateway, "model">;
  tools: readonly Tool[];
  permissions: readonly PermissionRule[];
}

/** An agent as it is pinned when it starts, so that the beginning of its prompt never changes. */
export interface Definition {
  model: string;
  system: string;
  tools: ToolSpec[];
}

export async function define(file: AgentFile, { prompts, tools }: Kit, step: Step): Promise<Definition> {
  const [workspace, agentsMd] = await Promise.all([step.workspace.info(), step.workspace.instructions()]);
  const offered = tools.filter(({ name }) => allows(file, name));
  const role = file.prompts.map(({ prompt, template }) => (template ? prompts.render(template) : prompt.trim()));
  const system = prompts.render("agent/system", {
    role: role.filter(Boolean).join("\n\n"),
    canAsk: file.can_request_clarification,
    hasShell: offered.some(({ name }) => name === "bash"),
    offline: workspace.sandbox === "on" && !workspace.network,
    check: workspace.check,
    agentsMd,
    instructions: step.brief.instructions ?? "",
  });
  return {
    model: file.model,
    system,
    tools: offered.map(({ name, parameters }) => ({ name, description: prompts.render(`tools/${name}`), parameters })),
  };
}

function allows({ execution, can_request_clarification }: AgentFile, tool: string): boolean {
  if (tool === "task_done" || tool === "read_output") return true;
  if (tool === "ask_user") return can_request_clarification;
  return execution.allowed_tools.some((name) => name === "*" || name === tool);
}
