import { type Draft, type Plan, type Use, writesOf } from "./draft.ts";
import { noteField } from "./fields.ts";
import { append } from "./flow.ts";
import type { Input } from "./graph.ts";
import { type Key, ROOTS } from "./paths.ts";
import { type Code, meant, type Report, suggest } from "./problems.ts";
import { type Read, readsOf } from "./reads.ts";

/** What a graph can see beside its own variables and steps. */
export interface Surroundings {
  inputs: Record<string, Input>;
  /** In version 1.0, reading an input declares it. */
  declaresByReading: boolean;
  /** Undefined when the card being compiled has none, and so may be meant as the child of one that does. */
  rootContext: string[] | undefined;
  parent?: { names: Names; draft: Draft };
  inLoop: boolean;
  report: Report;
  /** True once there are too many errors to go on. */
  isHopeless(): boolean;
}

/** When a reference is read: before any step, by a step, or at a time that cannot be told. */
type Moment = "start" | Draft | "any";
type Writer = ReturnType<typeof writesOf>[number] & { draft: Draft };

const FIXED_FIELDS = new Map([
  ["loop", ["index", "count", "item"]],
  ["step", ["id", "name"]],
  ["error", ["code", "message"]],
]);

/** Checks every reference of one graph against what will be in its scope, and notes the fields that are read. */
export class Names {
  readonly #plan: Plan;
  readonly #around: Surroundings;
  readonly #steps: Map<string, Draft>;
  readonly #writers = new Map<string, Writer[]>();

  constructor(plan: Plan, around: Surroundings) {
    this.#plan = plan;
    this.#around = around;
    this.#steps = new Map(plan.drafts.map((draft) => [draft.node.id, draft]));
    for (const draft of plan.drafts) {
      for (const write of writesOf(draft))
        append(this.#writers, write.namespace ?? write.variable, { ...write, draft });
    }
  }

  /** `extra` are the card's own uses, which belong to no step. */
  check(extra: [Use, "start" | "any"][] = []): void {
    const { graph, at, outputAt, drafts } = this.#plan;
    const { report, inputs, declaresByReading, isHopeless } = this.#around;
    const uses: [Use, Moment][] = [
      ...extra,
      [{ value: graph.variables, at: [...at, "variables"], as: "template" }, "start"],
      ...drafts.flatMap((draft) => draft.uses.map((use): [Use, Moment] => [use, use.as === "message" ? "any" : draft])),
      [{ value: graph.output, at: outputAt, as: "template" }, "any"],
    ];
    const reads = uses.flatMap(([use, moment]) => readsOf(use, report).map((read) => ({ read, moment })));
    for (const { read } of declaresByReading ? reads : []) {
      const [root, name] = read.path;
      if ((root !== "input" && root !== "params") || typeof name !== "string" || Object.hasOwn(inputs, name)) continue;
      inputs[name] = { required: !read.optional };
    }
    for (const { read, moment } of reads) if (!isHopeless()) this.#resolve(read, moment);
    for (const draft of drafts) this.#checkInline(draft);
  }

  #checkInline(draft: Draft): void {
    const { node, inline } = draft;
    if (!inline || node.type !== "subprocess" || !("graph" in node.source)) return;
    new Names(inline, {
      ...this.#around,
      inputs: Object.fromEntries(Object.keys(node.inputs).map((name) => [name, { required: true }])),
      declaresByReading: false,
      parent: node.source.isolated ? undefined : { names: this, draft },
      inLoop: node.loop !== undefined,
    }).check();
  }

  #resolve(read: Read, moment: Moment): void {
    const [root, name, ...rest] = read.path;
    const { parent, inputs, inLoop } = this.#around;
    const fixed = FIXED_FIELDS.get(String(root));
    const isInScope = root === "loop" ? inLoop || read.as === "round" : read.as === "message";
    if (fixed && isInScope) this.#oneOf(read, name, fixed, `field of \`${root}\``, "remove it");
    else if (root === "input" || root === "params")
      this.#oneOf(read, name, Object.keys(inputs), "input", "declare or pass it");
    else if (root === "root_context") this.#rootContext(read, name);
    else if (root === "steps") this.#step(read, moment);
    else if (root === "variables") this.#variable(read, name, rest, moment, false);
    else if (root === "parent" && parent) parent.names.#variable(read, name, rest, parent.draft, true);
    else if ((root === "parent" || fixed) && !this.#isVariable(String(root)) && !Object.hasOwn(inputs, String(root))) {
      const where =
        root === "parent"
          ? "an inline subprocess that is not isolated. Pass the value in `inputs`"
          : root === "loop"
            ? "the `inputs` and the inline steps of a loop. Pass it on in `inputs`"
            : "the message of a handler";
      this.#report("unknown_name", read, `\`${root}\` exists only in ${where}.`);
    } else this.#variable(read, root, read.path.slice(1), moment, true);
  }

  #rootContext(read: Read, name: Key | undefined): void {
    const { rootContext } = this.#around;
    if (read.as === "context") this.#report("read_before_write", read, "the root context can read only inputs.");
    else if (rootContext)
      this.#oneOf(read, name, rootContext, "root context", "add it to the root card's `root_context`");
    else if (name !== undefined && !read.optional) {
      const message = "there is no `root_context`, so this works only under a card that has one. Add it to run alone.";
      this.#report("needs_root_context", read, message);
    }
  }

  #step(read: Read, moment: Moment): void {
    const [, id, part, ...keys] = read.path;
    if (id === undefined || typeof id === "object") return;
    const draft = this.#steps.get(String(id));
    if (!draft) this.#oneOf(read, id, [...this.#steps.keys()], "step", "add it");
    else if (part !== undefined && part !== "output") {
      this.#report("unknown_name", read, `a step has only \`output\`. Write \`steps.${id}.output\`.`);
    } else {
      this.#checkWritten(read, [draft], moment);
      noteField(draft, keys, read, this.#around.report);
    }
  }

  #variable(read: Read, key: Key | undefined, keys: Key[], moment: Moment, orInput: boolean): void {
    if (key === undefined || typeof key === "object") return;
    const name = String(key);
    const { inputs, report } = this.#around;
    const { variables } = this.#plan.graph;
    const isInput = orInput && Object.hasOwn(inputs, name);
    if (!isInput && !this.#isVariable(name)) {
      const known = [...Object.keys(variables), ...this.#writers.keys(), ...(orInput ? Object.keys(inputs) : [])];
      const isBare = read.path[0] === key && keys.length > 0;
      const cure = this.#steps.has(name)
        ? `for that step's output, write \`steps.${name}.output\`.`
        : Object.hasOwn(inputs, name)
          ? `for the input, write \`input.${name}\`.`
          : suggest(name, [...new Set(known)], "set or declare it");
      const root = isBare ? meant(name, ROOTS) : undefined;
      this.#report("unknown_name", read, `nothing sets \`${name}\`; ${root ? `did you mean \`${root}\`?` : cure}`);
      return;
    }
    const all = this.#writers.get(name) ?? [];
    const [inner] = keys;
    const writers = all.filter((it) => !it.namespace || typeof inner !== "string" || it.variable === inner);
    const startsSet = isInput || (moment !== "start" && Object.hasOwn(variables, name));
    if (!startsSet && all.length > 0 && writers.length === 0) {
      this.#oneOf(read, inner, [...new Set(all.map((it) => it.variable))], `variable in \`${name}\``, "write it");
    } else if (!startsSet)
      this.#checkWritten(
        read,
        writers.map((it) => it.draft),
        moment,
      );

    if (keys.length === 0) return;
    for (const { draft, namespace, merge } of writers) {
      const own = keys.slice(Number(namespace !== undefined) + Number(merge === "append"));
      // A merged variable has the fields of all its writers, so none of them can be held to this one.
      if (merge === "merge" && writers.length > 1) continue;
      if (typeof moment === "object" && !this.#mayFeed(draft, moment, read)) continue;
      noteField(draft, own, writers.length > 1 ? { ...read, optional: true } : read, report);
    }
  }

  #mayFeed(writer: Draft, reader: Draft, read: Read): boolean {
    const { flow } = this.#plan;
    if (writer === reader && read.as === "check") return true;
    return flow.precedes(writer.node, reader.node) || flow.mayPrecede(writer.node, reader.node);
  }

  #checkWritten(read: Read, writers: Draft[], moment: Moment): void {
    const { flow } = this.#plan;
    if (moment === "any" || read.optional || flow.cycle) return;
    if (moment === "start") {
      this.#report("read_before_write", read, "a starting value cannot read variables or steps. Use a `set` step.");
      return;
    }
    if (writers.some((it) => flow.precedes(it.node, moment.node) || (it === moment && read.as === "check"))) return;
    const later = writers.find((it) => flow.mayPrecede(it.node, moment.node));
    const [reader, writer] = [moment.node.id, (later ?? writers[0])?.node.id];
    if (later) {
      const cure = "Read it from a variable that has a starting value.";
      this.#report("maybe_unwritten", read, `step \`${writer}\` has not run when \`${reader}\` first does. ${cure}`);
    } else {
      const cure =
        reader === writer
          ? "Give the variable a starting value"
          : `Add \`${writer}\` to its \`depends_on\`, or reorder them`;
      this.#report(
        "read_before_write",
        read,
        `step \`${reader}\` reads this before step \`${writer}\` writes it. ${cure}.`,
      );
    }
  }

  #isVariable(name: string): boolean {
    return this.#writers.has(name) || Object.hasOwn(this.#plan.graph.variables, name);
  }

  #oneOf(read: Read, key: Key | undefined, known: string[], what: string, cure: string): void {
    if (key === undefined || typeof key === "object" || known.includes(String(key))) return;
    this.#report("unknown_name", read, `there is no ${what} \`${key}\`; ${suggest(String(key), known, cure)}`);
  }

  #report(code: Code, { at, written }: Read, message: string): void {
    this.#around.report(code, at, `\`${written}\`: ${message}`, written);
  }
}
