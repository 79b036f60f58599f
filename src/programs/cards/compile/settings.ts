import type { Path } from "../../../lib/reading/spelling.ts";
import { capabilityOf } from "./actions.ts";
import type { Setting } from "./draft.ts";
import { fitInput } from "./expressions/inputs.ts";
import { FORBIDDEN_NAMES } from "./expressions/paths.ts";
import { hasReference } from "./expressions/templates.ts";
import type { CardBudget, Input, Limits, MeetingRules, Quality } from "./graph.ts";
import type { Sheet } from "./reading/dialects.ts";
import { checkName } from "./reading/problems.ts";
import type { QualityText } from "./reading/schema.ts";

const DEFAULT_MAX_ITERATIONS = 10;
const DEFAULT_THRESHOLDS = { pass: 0.9, marginal: 0.7, fail: 0 };
const DEFAULT_QUALITY_ATTEMPTS = 3;

/** An input is required unless it has a default or says otherwise. */
export function inputsOf({ inputs, report }: Sheet): Record<string, Input> {
  const all: Record<string, Input> = {};
  for (const { declared, at } of inputs) {
    for (const [name, written] of Object.entries(declared)) {
      const given = typeof written === "string" ? { type: written } : (written ?? {});
      const input: Input = { ...given, required: given.required ?? given.default === undefined };
      checkName(name, [...at, name], report);
      if (input.default !== undefined) {
        const fitted = fitInput(name, input, input.default);
        if ("problem" in fitted) report("bad_input", [...at, name, "default"], fitted.problem);
        else input.default = fitted.value;
      }
      all[name] = input;
    }
  }
  return all;
}

export function budgetOf({ spec: { budget = {}, limits = {}, subprocess_config } }: Sheet): CardBudget {
  const seconds = limits.max_total_time_seconds;
  return {
    max_llm_calls: least(budget.max_llm_calls, limits.max_llm_calls),
    max_tokens: least(budget.max_tokens, limits.max_tokens),
    max_cost_usd: least(budget.max_cost_usd, limits.max_cost_usd),
    max_time_minutes: least(budget.max_time_minutes, limits.max_time_minutes, seconds && seconds / 60),
    maxIterations: least(budget.max_iterations, limits.max_iterations) ?? DEFAULT_MAX_ITERATIONS,
    distribution: budget.distribution_strategy ?? subprocess_config?.budget_inheritance ?? "proportional",
    onExhausted: budget.on_budget_exhausted ?? "escalate",
  };
}

const LIMIT_KEYS = [
  ["max_depth", "maxDepth"],
  ["max_total_steps", "maxTotalSteps"],
  ["max_processes", "maxProcesses"],
  ["max_children", "maxChildren"],
  ["max_children_per_process", "maxChildren"],
] as const;

export function limitsOf({ spec, at, report }: Sheet, server: Limits): Partial<Limits> {
  const limits: Partial<Limits> = {};
  for (const section of ["limits", "subprocess_config"] as const) {
    for (const [key, limit] of LIMIT_KEYS) {
      const value = spec[section]?.[key];
      if (value === undefined) continue;
      if (value <= server[limit]) limits[limit] = least(limits[limit], value);
      else {
        const message = `\`${key}\` cannot raise the server's limit of ${server[limit]}. Raise it in baton.yaml.`;
        report("ignored_setting", [...at, section, key], message);
      }
    }
  }
  return limits;
}

export function meetingRulesOf({
  spec: { decision_mode, meeting_policy },
  at,
  report,
}: Sheet): MeetingRules | undefined {
  if (!decision_mode && !meeting_policy) return undefined;
  const { type, synthesis = {} } = typeof decision_mode === "string" ? { type: decision_mode } : (decision_mode ?? {});
  for (const key of ["consider_all_proposals", "explain_rejections"] as const) {
    if (synthesis[key] === false)
      report("ignored_setting", [...at, "decision_mode", "synthesis", key], `\`${key}\` is always true. Remove it.`);
  }
  const skipIf = (meeting_policy?.skip_if ?? []).flatMap((when): MeetingRules["skipIf"] => [
    ...(when.task_complexity ? (["trivial"] as const) : []),
    ...(when.template_exists ? (["template"] as const) : []),
    ...(when.human_override ? (["asked"] as const) : []),
  ]);
  return { decisionMode: type, model: synthesis.model, skipIf };
}

export function qualityOf(written: QualityText, at: Path, setting: Setting): Quality {
  const { report } = setting;
  const criteria = (written.criteria ?? []).map((item, index) => {
    const { name = "", description, weight = 1 } = typeof item === "string" ? { name: item } : item;
    if (name === "") report("missing_field", [...at, "criteria", index], "A criterion needs a `name`.");
    if (FORBIDDEN_NAMES.has(name)) checkName(name, [...at, "criteria", index], report);
    return { name, description, weight };
  });
  if (new Set(criteria.map(({ name }) => name)).size < criteria.length) {
    report("duplicate_id", [...at, "criteria"], "Two criteria have one name. Rename one of them.");
  }
  const given = written.thresholds ?? {};
  const pass = given.pass ?? Math.max(DEFAULT_THRESHOLDS.pass, given.marginal ?? 0, given.fail ?? 0);
  const fail = given.fail ?? DEFAULT_THRESHOLDS.fail;
  const marginal = given.marginal ?? Math.max(fail, Math.min(DEFAULT_THRESHOLDS.marginal, pass));
  if (fail > marginal || marginal > pass) {
    report("bad_value", [...at, "thresholds"], "The thresholds are out of order. Keep fail ≤ marginal ≤ pass.");
  }
  return {
    criteria: criteria.length > 0 ? criteria : [{ name: "quality", weight: 1 }],
    thresholds: { pass, marginal, fail },
    evaluator: evaluatorOf(written, [...at, "evaluator"], setting),
    maxAttempts: written.max_attempts ?? written.max_iterations ?? DEFAULT_QUALITY_ATTEMPTS,
    arbitrator: written.arbitrator ?? false,
  };
}

function evaluatorOf({ evaluator = {} }: QualityText, at: Path, setting: Setting): Quality["evaluator"] {
  const { report } = setting;
  const given = typeof evaluator === "string" ? { type: evaluator } : evaluator;
  const { command, agent_requirements, type = command === undefined ? "critic_agent" : "command" } = given;
  const ignored = (key: string): void =>
    report("ignored_setting", [...at, key], `A \`${type}\` evaluator has no use for \`${key}\`. Remove it.`);
  if (command !== undefined && type !== "command") ignored("command");
  if (agent_requirements && type !== "critic_agent") ignored("agent_requirements");
  if (type === "critic_agent") {
    const requirements = (agent_requirements ?? []).map((name, index) =>
      capabilityOf(name, [...at, "agent_requirements", index], "no critic meets the requirements", setting),
    );
    return { type, requirements };
  }
  if (type !== "command") return { type };
  if (command !== undefined && hasReference(command)) {
    const cure = "Write it out in full, with `$NAME` for a variable of the shell.";
    report("command_reference", [...at, "command"], `A reference would let a value run as a command. ${cure}`);
  }
  return { type, command };
}

function least(...values: (number | undefined)[]): number | undefined {
  const given = values.filter((value) => value !== undefined);
  return given.length > 0 ? Math.min(...given) : undefined;
}
