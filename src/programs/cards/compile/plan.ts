import { isObject } from "../../../lib/json.ts";
import type { Path } from "../../../lib/reading/spelling.ts";
import { isBuiltIn } from "./actions.ts";
import { StepReader } from "./bodies.ts";
import { Flow } from "./checks/flow.ts";
import type { Draft, Plan, Setting, Use } from "./draft.ts";
import { type Body, END, type Node, type Quality } from "./graph.ts";
import { attachHandlers } from "./handlers.ts";
import { checkName } from "./reading/problems.ts";
import type { GraphText, Spec, Step } from "./reading/schema.ts";
import { qualityOf } from "./settings.ts";
import { wire } from "./wiring.ts";

const MAX_TIMEOUT_SECONDS_1_0 = 3_600;
/** The node of a `complete` step that is itself called `complete`. No written id has a dot. */
const ENDING_STEP = `${END}.step`;

/** Builds the graph of a card or of an inline subprocess. `messages` are those of its `error_handling`. */
export function planOf(
  text: GraphText & Pick<Spec, "outputs" | "error_handling">,
  at: Path,
  setting: Setting,
): Plan & { messages: Use[] } {
  const { steps = [], variables = {}, output = text.outputs } = text;
  const { report } = setting;
  if (steps.length === 0) report("missing_field", at, "There are no `steps`. Add at least one.");
  for (const name of Object.keys(variables)) checkName(name, [...at, "variables", name], report);

  const ids = new Set<string>();
  const drafts = steps.map((step, index) => draftOf(step, [...at, "steps", index], ids, setting));
  const start = wire(drafts, report);
  const messages = attachHandlers(drafts, text.error_handling, [...at, "error_handling"], setting);
  const graph = { variables, nodes: drafts.map(({ node }) => node), start, output };
  const outputAt = [...at, text.output === undefined ? "outputs" : "output"];
  return { graph, at, outputAt, drafts, flow: new Flow(graph, setting.meter), messages };
}

function draftOf(written: Step, at: Path, ids: Set<string>, setting: Setting): Draft {
  const { report } = setting;
  const step = { ...written, id: written.id ?? `#${ids.size + 1}` };
  if (written.id === undefined) report("missing_field", at, "A step needs an `id`.");
  else checkName(step.id, [...at, "id"], report);
  if (ids.has(step.id)) report("duplicate_id", [...at, "id"], `Two steps are called \`${step.id}\`. Rename one.`);
  ids.add(step.id);

  const inline = step.subprocess && planOf(step.subprocess, [...at, "subprocess"], setting);
  const reader = new StepReader(step, at, setting);
  const body = reader.body(inline);
  if (step.id === END && body.type !== "complete") {
    report("bad_name", [...at, "id"], `A jump to \`${END}\` ends the process. Give this step another id.`);
  }
  const lasts = body.type !== "condition" && body.type !== "complete";
  const node: Node = {
    id: step.id === END ? ENDING_STEP : step.id,
    description: step.description ?? step.name,
    ...body,
    waitsFor: [],
    gated: false,
    next: [],
    retry: { attempts: 1, delaySeconds: 0, multiplier: 1 },
    onFailure: [],
    ...(lasts && {
      store: storeOf(step, body, at, setting),
      lock: lockOf(step, at, setting),
      timeoutSeconds: timeoutOf(step, body, at, setting),
      quality: stepQuality(step, body, at, setting),
    }),
  };
  return { node, step, at, uses: reader.uses, inline };
}

function storeOf(step: Step, body: Body, at: Path, { report }: Setting): Node["store"] {
  const { output, output_namespace: namespace, merge_strategy: merge } = step;
  if (output !== undefined && typeof output !== "string" && !(isObject(output) && body.type === "action")) {
    report("bad_value", [...at, "output"], "`output` is the name of a variable or, for an action, a map of fields.");
  }
  const variable = typeof output === "string" ? output.trim().replace(/^variables\./, "") : namespace && "result";
  if (variable !== undefined) return { variable, namespace, merge: merge ?? "replace" };
  if (merge)
    report("ignored_setting", [...at, "merge_strategy"], "There is no variable to merge into. Name one in `output`.");
  return undefined;
}

function lockOf({ requires_lock: name, lock_timeout_seconds }: Step, at: Path, { report }: Setting): Node["lock"] {
  if (name === undefined) {
    const message = "There is no lock to wait for. Name one in `requires_lock`.";
    if (lock_timeout_seconds !== undefined) report("ignored_setting", [...at, "lock_timeout_seconds"], message);
    return undefined;
  }
  checkName(name.replace(/[.:/ ]/g, "_"), [...at, "requires_lock"], report);
  return { name, timeoutSeconds: lock_timeout_seconds };
}

function timeoutOf(step: Step, body: Body, at: Path, { dialect, report }: Setting): number | undefined {
  const key = step.timeout_seconds === undefined ? "timeout" : "timeout_seconds";
  const seconds = step[key];
  if (seconds === undefined) return undefined;
  if (seconds === 0) report("bad_value", [...at, key], "A timeout of 0 fails at once. Raise it, or remove it.");
  if (dialect === "1.0" && body.type === "action" && seconds > MAX_TIMEOUT_SECONDS_1_0) {
    const message = `Version 1.0 allows ${MAX_TIMEOUT_SECONDS_1_0} seconds. Lower it, or set \`spec_version\` to "2.0".`;
    report("bad_value", [...at, key], message);
  }
  return seconds;
}

function stepQuality({ quality }: Step, body: Body, at: Path, setting: Setting): Quality | undefined {
  if (quality === false || body.type === "wait" || body.type === "human_checkpoint") return undefined;
  const isAgents = body.type === "action" && !isBuiltIn(body.action);
  if (quality === undefined) return isAgents ? setting.quality : undefined;
  const own =
    quality === true
      ? (setting.quality ?? qualityOf({}, at, setting))
      : qualityOf(quality, [...at, "quality"], setting);
  if (own.evaluator.type === "findings" && !isAgents) {
    const message = "Only an agent's step has `findings`. Add a `review_code` step after this one, and put it there.";
    setting.report("bad_value", [...at, "quality"], message);
  }
  return own;
}
