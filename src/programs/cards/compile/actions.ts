import { isObject } from "../../../lib/json.ts";
import { fold, type Path } from "../../../lib/reading/spelling.ts";
import type { Setting } from "./draft.ts";
import type { Body, Template } from "./graph.ts";
import { checkName, meant } from "./reading/problems.ts";
import type { Step } from "./reading/schema.ts";

export type Action = Extract<Body, { type: "action" }>;

/** The actions that need no agent, with the params that each must have. */
const BUILT_INS = new Map([
  ["file_storage", ["path", "content"]],
  ["file_read", ["path"]],
  ["file_write", ["path", "content"]],
  ["set", []],
]);
export const REQUIREMENT_KEYS = ["requirements", "agent_requirements", "assignee_requirements"] as const;
const FOR_AGENTS = ["agent_role", "access", "attempts", ...REQUIREMENT_KEYS, "output"] as const;
const FORBIDDEN = ["shell_execute", "network_raw", "system_modify", "credential_access"].map(fold);
const FIELD_TYPES = new Map<unknown, "number" | "array" | "object">([
  ["number", "number"],
  ["integer", "number"],
  ["array", "array"],
  ["object", "object"],
]);

export function isForbidden(action: string): boolean {
  return FORBIDDEN.includes(fold(action));
}

export function isBuiltIn(action: string): boolean {
  return BUILT_INS.has(action);
}

export function actionOf(step: Step, params: Record<string, Template>, at: Path, setting: Setting): Action {
  const written = step.action ?? step.capability ?? "";
  const actionAt = [...at, step.action === undefined ? "capability" : "action"];
  if (written === "") setting.report("missing_field", at, `Step \`${step.id}\` needs an \`action\`.`);
  const builtIn = [...BUILT_INS.keys()].find((name) => fold(name) === fold(written));
  if (builtIn) {
    const body: Action = { type: "action", action: builtIn, params, requirements: [] };
    checkBuiltIn(body, step, at, setting);
    return body;
  }
  const requirements = REQUIREMENT_KEYS.flatMap((key) =>
    (step[key] ?? []).map((name, index) => capabilityOf(name, [...at, key, index], "the step will escalate", setting)),
  );
  // With both, the action says what to do and the capability says who may do it.
  if (step.action !== undefined && step.capability !== undefined && step.capability !== step.action) {
    requirements.push(capabilityOf(step.capability, [...at, "capability"], "the step will escalate", setting));
  }
  return {
    type: "action",
    action: capabilityOf(written, actionAt, "the step will go to the generalist", setting),
    params,
    requirements,
    role: step.agent_role,
    access: step.access,
    attempts: step.attempts,
    fields: isObject(step.output) ? fieldsOf(step.output, [...at, "output"], setting) : undefined,
  };
}

/** The capability as the agents spell it. */
export function capabilityOf(written: string, at: Path, otherwise: string, { capabilities, report }: Setting): string {
  if (written === "") return written;
  if (isForbidden(written)) {
    const cure = "Give the work to an agent, whose tools are guarded.";
    report("forbidden_action", at, `No card may use \`${written}\`. ${cure}`);
    return written;
  }
  const known = capabilities.includes(written) ? written : capabilities.find((name) => fold(name) === fold(written));
  if (known) return known;
  checkName(written.replace(/[.:/ ]/g, "_"), at, report);
  const guess = meant(written, [...capabilities, ...BUILT_INS.keys()]);
  const cure = guess ? `did you mean \`${guess}\`?` : "add it to an agent's capabilities to choose who does it.";
  report("no_agent", at, `No agent has \`${written}\`, so ${otherwise}; ${cure}`);
  return written;
}

function checkBuiltIn({ action, params }: Action, step: Step, at: Path, { report }: Setting): void {
  for (const name of BUILT_INS.get(action) ?? []) {
    if (params[name] === undefined || params[name] === null) {
      report("missing_field", at, `Step \`${step.id}\` needs \`params.${name}\` for \`${action}\`.`);
    }
  }
  for (const key of FOR_AGENTS.filter((it) => (it === "output" ? isObject(step.output) : step[it]))) {
    const message = `No agent does \`${action}\`, so this \`${key}\` has no effect. Remove it.`;
    report("ignored_setting", [...at, key], message);
  }
  const { path } = params;
  if (action === "set" || path === undefined || path === null) return;
  const pathAt = [...at, (["inputs", "input", "params"] as const).find((key) => step[key]?.path) ?? "params", "path"];
  if (typeof path !== "string") report("bad_value", pathAt, "`path` must be text. Put it in quotes.");
  else if (path.split(/[\\/]/).includes("..") || (action !== "file_storage" && /^([\\/]|[a-z]:)/i.test(path))) {
    report("path_escape", pathAt, `\`${path}\` may lead out of the folder. Write a relative path with no \`..\`.`);
  }
}

/** A field is described by a text, by the name of a type, or by a map with both. */
function fieldsOf(output: Record<string, unknown>, at: Path, { report }: Setting): Action["fields"] {
  const fields: Action["fields"] = {};
  for (const [name, written] of Object.entries(output)) {
    checkName(name, [...at, name], report);
    const { type, description } = isObject(written) ? written : { type: written, description: written };
    const fieldType = FIELD_TYPES.get(typeof type === "string" ? fold(type) : type);
    fields[name] = { type: fieldType, description: typeof description === "string" ? description : undefined };
  }
  return Object.keys(fields).length > 0 ? fields : undefined;
}
