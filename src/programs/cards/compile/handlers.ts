import type { Path } from "../../../lib/reading/spelling.ts";
import { inCondition } from "./checks/reads.ts";
import { type Draft, type Setting, type Use, writesOf } from "./draft.ts";
import type { Handler, Node } from "./graph.ts";
import { suggest } from "./reading/problems.ts";
import type { HandlersText, RetryText, Spec } from "./reading/schema.ts";

const DEFAULT_ATTEMPTS = 3;
const DEFAULT_DELAY_SECONDS = 1;
const DEFAULT_MULTIPLIER = 2;
const DEFAULT_RESTARTS = 3;
const ON_TIMEOUT = {
  approve: "continue",
  continue: "continue",
  reject: "abort",
  abort: "abort",
  fail: "abort",
  escalate: "escalate",
} as const;

interface Reaction {
  handlers: Handler[];
  retry?: Node["retry"];
  uses: Use[];
}

/** Gives each node what to do when it fails: its own settings, else the card's `error_handling`. */
export function attachHandlers(drafts: Draft[], written: Spec["error_handling"], at: Path, setting: Setting): Use[] {
  const ids = drafts.map(({ node }) => node.id);
  const read = (list: HandlersText | undefined, where: Path): Reaction | undefined =>
    list && reactionOf(list, where, ids, setting);
  const failure = read(written?.on_step_failure, [...at, "on_step_failure"]);
  const timeout = read(written?.on_timeout, [...at, "on_timeout"]);

  for (const { node, step, at: stepAt, uses } of drafts) {
    if (node.type === "condition" || node.type === "complete") continue;
    const last = step.retry?.on_failure;
    const own = read(step.on_failure, [...stepAt, "on_failure"]);
    // Asking a person again, or waiting again, is never what a card-wide retry means.
    const shared =
      node.type === "wait" || node.type === "human_checkpoint" ? undefined : (failure?.retry ?? timeout?.retry);
    node.retry = step.retry ? retryOf(step.retry, setting) : (own?.retry ?? shared ?? node.retry);
    node.onFailure = own ? own.handlers : last ? [] : (failure?.handlers ?? []);
    if (last) node.onFailure.push({ action: last });
    node.onTimeout = step.on_timeout ? [{ action: ON_TIMEOUT[step.on_timeout] }] : timeout?.handlers;
    uses.push(...(own?.uses ?? []));
  }
  if (written?.on_quality_failure)
    attachCheck(drafts, written.on_quality_failure, [...at, "on_quality_failure"], setting);
  return [...(failure?.uses ?? []), ...(timeout?.uses ?? [])];
}

function retryOf(written: RetryText, { dialect }: Setting): Node["retry"] {
  const isFixed = written.backoff ? written.backoff === "fixed" : dialect === "1.0" && !written.backoff_seconds;
  return {
    attempts: written.max_attempts ?? DEFAULT_ATTEMPTS,
    delaySeconds: written.delay_seconds ?? written.delay ?? written.backoff_seconds ?? DEFAULT_DELAY_SECONDS,
    multiplier: written.backoff_multiplier ?? (isFixed ? 1 : DEFAULT_MULTIPLIER),
  };
}

/** `checked` is the step whose output is being judged, when the handlers are those of `on_quality_failure`. */
function reactionOf(list: HandlersText, at: Path, ids: string[], setting: Setting, checked?: string): Reaction {
  const { report } = setting;
  const reaction: Reaction = { handlers: [], uses: [] };
  for (const [index, item] of list.entries()) {
    const here = [...at, index];
    const written = typeof item === "string" ? { action: item } : item;
    const { message, condition, restart_from, action = restart_from === undefined ? undefined : "iterate" } = written;
    const ignored = (key: string, why: string): void => report("ignored_setting", [...here, key], `${why}. Remove it.`);
    if (condition !== undefined && !checked) ignored("condition", "Only `on_quality_failure` has a `condition`");

    if (action === "notify" || action === "escalate" || action === "abort") {
      reaction.handlers.push({ action, message });
      reaction.uses.push({ value: message, at: [...here, "message"], as: "message" });
      continue;
    }
    if (message !== undefined) ignored("message", "Only `notify`, `escalate` and `abort` have a `message`");
    if (action === "continue") reaction.handlers.push({ action });
    else if (action === "retry" && !checked) reaction.retry = retryOf(written, setting);
    else if (action) {
      const restartFrom = restart_from ?? checked;
      const maxIterations =
        written.max_iterations ?? written.max_attempts ?? Math.min(DEFAULT_RESTARTS, setting.maxIterations);
      if (restartFrom === undefined) report("missing_field", here, "`iterate` needs a `restart_from`.");
      else if (ids.includes(restartFrom)) reaction.handlers.push({ action: "iterate", restartFrom, maxIterations });
      else {
        const cause = `There is no step \`${restartFrom}\` to restart from`;
        report("unknown_step", [...here, "restart_from"], `${cause}; ${suggest(restartFrom, ids, "add that step")}`);
      }
    } else if (condition === undefined) report("missing_field", here, "A handler needs an `action`.");
  }
  return reaction;
}

/** The condition is tested at the last step that it reads. */
function attachCheck(drafts: Draft[], list: HandlersText, at: Path, setting: Setting): void {
  const conditions = list.map((item) => (typeof item === "string" ? undefined : item.condition));
  const index = conditions.findIndex((it) => it !== undefined);
  const failsWhen = conditions[index];
  if (failsWhen === undefined) {
    setting.report("missing_field", at, "`on_quality_failure` needs a `condition` that is true of a bad result.");
    return;
  }
  for (const [position, other] of conditions.entries()) {
    if (other === undefined || other === failsWhen) continue;
    const message = "`on_quality_failure` has one condition. Join them with ||.";
    setting.report("bad_key", [...at, position, "condition"], message);
  }
  const conditionAt = [...at, index, "condition"];
  const names = namesIn(failsWhen);
  const reads = (draft: Draft): boolean =>
    names.has(`steps.${draft.node.id}`) || writesOf(draft).some((it) => names.has(it.namespace ?? it.variable));
  // A condition that reads no step is tested at the end, and one that is faulty is reported from there.
  const draft = drafts.findLast(reads) ?? drafts.findLast(({ node }) => node.type !== "complete");
  if (!draft) return;
  const ids = drafts.map(({ node }) => node.id);
  const { handlers, uses } = reactionOf(list, at, ids, setting, draft.node.id);
  draft.node.check = { failsWhen, handlers };
  draft.uses.push({ value: failsWhen, at: conditionAt, as: "check" }, ...uses);
}

/** The variables and the `steps.<id>` that a condition reads. */
function namesIn(condition: string): Set<string> {
  // Its faults are reported later, with those of the other uses.
  const paths = inCondition(condition, [], "check", () => {}).map(({ path }) => path);
  return new Set(
    paths.map(([root, name]) => (root === "steps" ? `steps.${name}` : String(root === "variables" ? name : root))),
  );
}
