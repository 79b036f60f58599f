import { fold, type Path } from "../../../lib/reading/spelling.ts";
import { actionOf, REQUIREMENT_KEYS } from "./actions.ts";
import type { Plan, Setting, Use } from "./draft.ts";
import { hasReference } from "./expressions/templates.ts";
import type { Body, Template } from "./graph.ts";
import { suggest } from "./reading/problems.ts";
import type { Step } from "./reading/schema.ts";

type StepKey = keyof Step;

const EVERY_STEP: StepKey[] = ["id", "name", "description", "type", "depends_on", "parallel_with"];
const LASTING: StepKey[] = [
  ...(["next", "output", "output_namespace", "merge_strategy", "requires_lock", "lock_timeout_seconds"] as const),
  ...(["timeout", "timeout_seconds", "retry", "on_failure", "on_timeout"] as const),
];
const WORKING: StepKey[] = [...LASTING, "params", "input", "inputs", "quality"];
const KEYS: Record<Body["type"], StepKey[]> = {
  action: [...WORKING, "action", "capability", "agent_role", "access", "attempts", ...REQUIREMENT_KEYS],
  condition: ["condition", "then", "else"],
  subprocess: [...WORKING, "subprocess", "ref", "subprocess_ref", "outputs", "isolation", "loop", "budget"],
  wait: [...LASTING, "wait_for", "duration", "event", "question", "message"],
  human_checkpoint: [...LASTING, "message", "question"],
  complete: ["status", "result", "output"],
  plugin: WORKING,
};
const TYPES = new Map<string, Body["type"]>([
  ["action", "action"],
  ["execute", "action"],
  ["condition", "condition"],
  ["subprocess", "subprocess"],
  ["subprocess_ref", "subprocess"],
  ["subprocess_loop", "subprocess"],
  ["wait", "wait"],
  ["human_checkpoint", "human_checkpoint"],
  ["complete", "complete"],
]);

/** Reads what a step does, and notes its `uses` on the way. Its jumps are left for `wire`. */
export class StepReader {
  readonly uses: Use[] = [];
  readonly #step: Step;
  readonly #at: Path;
  readonly #setting: Setting;

  constructor(step: Step, at: Path, setting: Setting) {
    this.#step = step;
    this.#at = at;
    this.#setting = setting;
  }

  body(inline: Plan | undefined): Body {
    const step = this.#step;
    const { type, name } = this.#type();
    switch (type) {
      case "action":
        return actionOf(step, this.#params("template"), this.#at, this.#setting);
      case "plugin":
        return { type, name, params: this.#params("template") };
      case "subprocess":
        return this.#subprocess(name, inline);
      case "wait":
        return { type, until: this.#until() };
      case "human_checkpoint":
        return { type, message: this.#use("message") ?? this.#use("question") ?? this.#needs("a `message`") };
      case "complete":
        return { type, status: step.status ?? "success", result: this.#use("result") ?? this.#use("output") };
      case "condition": {
        if (step.then === undefined) this.#needs("a `then`");
        const condition = this.#use("condition", "condition") ?? this.#needs("a `condition`");
        return { type, condition, ifTrue: [], ifFalse: [] };
      }
    }
  }

  #type(): { type: Body["type"]; name: string } {
    const { report, stepTypes } = this.#setting;
    const written = this.#step.type ?? this.#inferType();
    const known = [...TYPES.keys(), ...stepTypes];
    const name = known.find((it) => fold(it) === fold(written));
    if (name === undefined) {
      const cure = suggest(written, known, "load the plugin that adds it");
      if (written) report("unknown_type", [...this.#at, "type"], `There is no step type \`${written}\`; ${cure}`);
      else this.#needs("an `action`, a `condition` or a `type`");
      return { type: "plugin", name: written };
    }
    const type = TYPES.get(name) ?? "plugin";
    const allowed: string[] = [...EVERY_STEP, ...KEYS[type]];
    for (const key of Object.keys(this.#step).filter((it) => !allowed.includes(it))) {
      // Dropping the work of a step that has both would go unnoticed.
      const code = key === "action" || key === "capability" || key === "condition" ? "bad_key" : "ignored_setting";
      const message = `A step of type \`${name}\` has no use for \`${key}\`. Remove it, or split the step.`;
      report(code, [...this.#at, key], message);
    }
    return { type, name };
  }

  /** Empty when nothing says what the step is. */
  #inferType(): string {
    const has = (...keys: StepKey[]): boolean => keys.some((key) => this.#step[key] !== undefined);
    if (has("condition")) return "condition";
    if (has("action", "capability")) return "action";
    if (has("subprocess", "ref", "subprocess_ref")) return "subprocess";
    if (has("event", "duration", "wait_for")) return "wait";
    const ending: string[] = [...EVERY_STEP, ...KEYS.complete];
    const onlyEnds = Object.keys(this.#step).every((key) => ending.includes(key));
    return onlyEnds && !this.#setting.hasUnknownKeys(this.#at) ? "complete" : "";
  }

  #subprocess(type: string, inline: Plan | undefined): Body {
    const { subprocess_ref, ref = subprocess_ref, isolation, outputs = {}, budget, loop } = this.#step;
    const { report, refer } = this.#setting;
    const refAt = [...this.#at, this.#step.ref === undefined ? "subprocess_ref" : "ref"];
    if (inline && ref !== undefined) report("bad_key", refAt, "The step has its own `subprocess` too. Keep one.");
    if (!inline && ref === undefined) this.#needs("a `subprocess` or a `ref`");
    if (!inline && isolation === false) {
      const message = "A referenced card is always isolated. Pass what it needs in `inputs`.";
      report("ignored_setting", [...this.#at, "isolation"], message);
    }
    const repeats = loop !== undefined || type === "subprocess_loop";
    return {
      type: "subprocess",
      source: inline
        ? { graph: inline.graph, isolated: isolation ?? false }
        : { ref: ref === undefined ? "" : refer(ref, refAt) },
      inputs: this.#params(repeats ? "round" : "template"),
      outputs,
      loop: repeats ? { over: this.#rounds(), parallel: loop?.parallel ?? false } : undefined,
      budget,
    };
  }

  #rounds(): Template {
    const { count, items, from_variable: variable } = this.#step.loop ?? {};
    const at = [...this.#at, "loop"];
    const { report } = this.#setting;
    const given = [count, items, variable].filter((it) => it !== undefined);
    if (given.length > 1) report("bad_key", at, "Keep only one of `count`, `items` and `from_variable`.");
    if (variable !== undefined) {
      const value = hasReference(variable) ? variable : `{{ ${variable} }}`;
      this.uses.push({ value, at: [...at, "from_variable"], as: "template" });
      return value;
    }
    const [written] = given;
    if (written === undefined) {
      const message = `Step \`${this.#step.id}\` needs \`loop.count\`, \`loop.items\` or \`loop.from_variable\`.`;
      report("missing_field", at, message);
      return 0;
    }
    const value = typeof written === "string" && /^\s*\d+\s*$/.test(written) ? Number(written) : written;
    const valueAt = [...at, count === undefined ? "items" : "count"];
    const isCount = typeof value === "number" && Number.isInteger(value) && value >= 0;
    if (!isCount && !Array.isArray(value) && !(typeof value === "string" && hasReference(value))) {
      report("bad_value", valueAt, "A loop needs a whole number, a list, or a reference to one of these.");
      return 0;
    }
    this.uses.push({ value, at: valueAt, as: count === undefined ? "list" : "count" });
    return value;
  }

  #until(): Extract<Body, { type: "wait" }>["until"] {
    const { wait_for: written = {}, duration } = this.#step;
    const nested = typeof written === "string" ? { type: written } : written;
    for (const key of ["event", "human_input"] as const) {
      this.uses.push({ value: nested[key], at: [...this.#at, "wait_for", key], as: "template" });
    }
    const seconds = nested.duration ?? duration;
    const event = nested.event ?? this.#use("event");
    const question = nested.human_input ?? this.#use("question") ?? this.#use("message");
    const choices = {
      duration: seconds === undefined ? undefined : { seconds },
      event: event === undefined ? undefined : { event },
      human_input: question === undefined ? undefined : { question },
    };
    if (Object.values(choices).filter(Boolean).length > 1) {
      const message =
        "A wait has one of `duration`, `event` and `question`. To limit how long it lasts, use `timeout`.";
      this.#setting.report("bad_key", this.#at, message);
    }
    const until = nested.type ? choices[nested.type] : (choices.event ?? choices.duration ?? choices.human_input);
    if (!until)
      this.#needs(nested.type === "human_input" ? "a `question`" : "a `duration`, an `event` or a `question`");
    return until ?? { seconds: 0 };
  }

  #params(as: Use["as"]): Record<string, Template> {
    return { ...this.#use("params", as), ...this.#use("input", as), ...this.#use("inputs", as) };
  }

  #use<K extends StepKey>(key: K, as: Use["as"] = "template"): Step[K] {
    const value = this.#step[key];
    if (value !== undefined) this.uses.push({ value, at: [...this.#at, key], as });
    return value;
  }

  /** Reports a missing key, and gives a blank to go on with. */
  #needs(what: string): string {
    this.#setting.report("missing_field", this.#at, `Step \`${this.#step.id}\` needs ${what}.`);
    return "";
  }
}
