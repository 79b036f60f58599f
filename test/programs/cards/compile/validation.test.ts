import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { shipped } from "../../../../src/lib/runtime/package.ts";
import { ERRORS, WARNINGS } from "../../../../src/programs/cards/compile/reading/problems.ts";
import { act, branch, card, codes, reading, SAMPLES, sample, validate } from "./rig.ts";

const files = { "quiz.yaml": sample("template") };
const inline = (text, rest = {}) => ({ id: "sub", subprocess: { steps: [reading("in", text)] }, ...rest });
const quiz = (rest) => ({ id: "q", ref: "quiz", inputs: { subject: "tides" }, ...rest });
const both = (a, b = a) => [act("a", { output: "x", ...a }), act("b", { output: "x", parallel_with: "a", ...b })];

test("every error is reported at once, with its line and a cure", () => {
  const { errors, compiled } = validate(`name: broken
steps:
  - id: build
    action: generate_text
    timeout: soon
    output: bundle
  - id: ship
    depends_on:
      - build
      - biuld
    action: shell_execute
    params:
      note: |
        First line.
        Then {{ bundel }}.
`);

  expect(compiled).toBeUndefined();
  expect(errors).toEqual([
    { code: "bad_value", level: "syntax", line: 5, message: expect.stringContaining("such as 30s") },
    { code: "unknown_step", level: "semantics", line: 10, message: expect.stringContaining("did you mean `build`?") },
    { code: "forbidden_action", level: "security", line: 11, message: expect.stringContaining("shell_execute") },
    { code: "unknown_name", level: "semantics", line: 15, message: expect.stringContaining("did you mean `bundle`?") },
  ]);
});

test.each([
  ["bad_yaml", "steps: [a"],
  ["bad_yaml", "steps:\n  - id: a\n    action: research\n    params:\n      x: {{ input.x }}"],
  ["bad_key", "steps:\n  - id: a\n    id: b"],
  ["missing_field", ""],
  ["missing_field", "steps: []"],
  ["bad_value", "steps: [just text]"],
  ["bad_value", "{ metadata: { spec_version: 3 }, spec: { steps: [{ id: a }] } }"],
  ["bad_value", "spec: { steps: [{ id: a, action: research, timeout_seconds: 4000 }] }"],
])("%s: %j", (code, text) => {
  expect(codes(validate(text).errors)).toEqual([code]);
});

test.each([
  ["bad_key", "a slip for a key", [{ id: "a", acton: "research" }]],
  ["bad_key", "a condition with an action", [{ ...branch("a", "true", "complete"), action: "research" }]],
  ["bad_value", "a slip for a choice", [act("a", { quality: { evaluator: { type: "humann" } } })]],
  ["bad_value", "thresholds out of order", [act("a", { quality: { thresholds: { pass: 0.5, marginal: 0.6 } } })]],
  ["missing_field", "an untyped step with unknown keys", [{ id: "a", launch: "rockets" }]],
  ["missing_field", "a built-in without its params", [{ id: "a", action: "file_write", params: { path: "a" } }]],
  ["missing_field", "a loop without a count", [inline("", { type: "subprocess_loop" })]],
  ["unknown_type", "a type from no plugin", [{ id: "a", type: "teleport" }]],
  ["bad_reference", "a filter", [reading("a", "{{ x | upper }}")]],
  ["bad_condition", "half a condition", [branch("a", "1 >", "complete")]],
  ["bad_name", "a space in an id", [act("a b")]],
  ["duplicate_id", "one id twice", [act("a"), act("a")]],
  ["unknown_step", "a jump to nowhere", [act("a", { next: "z" })]],
  ["dependency_cycle", "mutual dependencies", [act("a", { depends_on: "b" }), act("b", { depends_on: "a" })]],
  ["dependency_cycle", "waiting for one's follower", [act("a", { depends_on: "b" }), act("b")]],
  ["unknown_name", "an undeclared input", [reading("a", "{{ input.x }}")]],
  ["unknown_name", "`loop` outside a loop", [inline("{{ loop.index }}")]],
  ["unknown_name", "an unknown index", [act("a", { output: "x" }), reading("b", "{{ x[nope] }}")]],
  ["unknown_name", "the parent's variable", [act("a", { output: "x" }), inline("{{ x }}")]],
  ["unknown_name", "`parent` in isolation", [act("a", { output: "x" }), inline("${parent.x}", { isolation: true })]],
  [
    "unknown_name",
    "a slip for a field",
    [act("a", { output: { title: "" } }), reading("b", "${steps.a.output.titel}")],
  ],
  ["read_before_write", "a later output", [reading("a", "{{ x }}"), act("b", { output: "x" })]],
  ["read_before_write", "a parallel output", [act("a"), reading("b", "{{ steps.a.output }}", { depends_on: [] })]],
  ["read_before_write", "the parent's later output", [inline("{{ parent.x }}"), act("b", { output: "x" })]],
  ["parallel_write", "two writers", both({})],
  ["parallel_write", "two locks", both({ requires_lock: "l" }, { requires_lock: "m" })],
  ["parallel_write", "one appender", both({ merge_strategy: "append" }, {})],
  ["read_only", "the root context", [act("a", { output: "root_context.tone" })]],
  ["unknown_card", "no such card", [{ id: "a", ref: "nowhere" }]],
  ["missing_input", "a child's input", [quiz({ inputs: {} })]],
  ["unknown_input", "a child's input", [quiz({ inputs: { subject: "tides", question: 2 } })]],
  ["bad_input", "a child's input", [quiz({ inputs: { subject: "tides", questions: "many" } })]],
  ["unknown_output", "a child's output", [quiz({ outputs: { quizz: "q" } })]],
])("%s: %s", (code, _, steps) => {
  expect(codes(validate(card(steps), files).errors)).toEqual([code]);
});

test.each([
  ["namespaces", both({ output_namespace: "a" }, { output_namespace: "b" })],
  ["a merge strategy", both({ merge_strategy: "append" })],
  ["a common lock", both({ requires_lock: "l" })],
  [
    "writers on the branches of a chain of conditions",
    [
      branch("c1", "1 < 2", "a", "c2"),
      branch("c2", "1 < 3", "a", "b"),
      act("a", { output: "x", next: "complete", depends_on: "c1" }),
      act("b", { output: "x", depends_on: "c1" }),
    ],
  ],
  [
    "an inline subprocess's inputs",
    [inline("{{ input.n }} {{ n }}", { loop: { count: 2 }, inputs: { n: "${loop.item}" } })],
  ],
  ["a child's output", [quiz({ outputs: { quiz: "q" } }), reading("b", "{{ q }}")]],
  ["escaped braces", [reading("a", "\\${HOME} \\{{ x | y }}")]],
])("nothing is wrong with %s", (_, steps) => {
  expect(validate(card(steps), files).errors).toEqual([]);
});

test.each([
  ["unknown_key", [act("a", { colour: "red" })], {}],
  ["ignored_setting", [act("a", { status: "failure" })], {}],
  ["ignored_setting", [act("a")], { limits: { max_depth: 99 } }],
  ["unclosed_reference", [reading("a", "{{ input.x }")], {}],
  ["unreachable_step", [{ id: "a" }, act("b")], {}],
  ["maybe_unwritten", [reading("a", "${x}"), act("b", { output: "x" }), branch("c", "x == ''", "a")], {}],
  ["needs_root_context", [reading("a", "{{ root_context.tone }}")], {}],
  ["no_agent", [{ id: "a", action: "juggle" }], {}],
  ["small_budget", [inline("", { loop: { count: 5 } })], { budget: { max_llm_calls: 4 } }],
  ["past_deadline", ["a", "b"].map((id) => ({ id, duration: "40s" })), { budget: { max_time_minutes: 1 } }],
])("%s is only a warning", (code, steps, spec) => {
  const { compiled, warnings } = validate(card(steps, spec));

  expect(codes(warnings)).toEqual([code]);
  expect(compiled).toBeDefined();
});

test.each([
  ["steps:\n\t- id: a", "tab"],
  ["steps:\n  - id:\u00a0a\n    action: research", "no-break space"],
  ['{"steps": [{"id": "a"}]}\n// the end', "`#`"],
])("the hidden cause in %j is named", (text, cause) => {
  expect(validate(text).errors[0]).toMatchObject({ line: 2, message: expect.stringContaining(cause) });
});

test("an input with a bad type is reported once, and not again where it is read", () => {
  const { errors } = validate(card([reading("a", "${input.x}")], { inputs: { x: "strng" } }));

  expect(errors).toMatchObject([{ code: "bad_value", message: expect.stringContaining("did you mean `string`?") }]);
});

test("an error in a referenced card names that file, and the root's context reaches it", () => {
  const child = "steps:\n  - id: a\n    action: research\n    params:\n      x: ${root_context.tones}";
  const parent = card([{ id: "a", ref: "child" }], { root_context: { tone: "dry" } });

  expect(validate(parent, { "child.yaml": child }, "main.yaml").errors).toMatchObject([
    { code: "unknown_name", file: "child.yaml", line: 5 },
  ]);
});

test("whatever replaces a part of a card, the answer is a graph or an error", () => {
  const places = (value, at = []) =>
    typeof value === "object" ? Object.entries(value).flatMap(([k, v]) => [[...at, k], ...places(v, [...at, k])]) : [];
  const cases = SAMPLES.flatMap((name) => {
    const data = parse(sample(name));
    return places(data).map((at) => ({ data, at }));
  });
  const values = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("", "complete", "toString", "${valueOf.x}", [[]]),
  );

  fc.assert(
    fc.property(fc.constantFrom(...cases), values, ({ data, at }, value) => {
      const changed = structuredClone(data);
      at.slice(0, -1).reduce((holder, key) => holder[key], changed)[at.at(-1)] = value;
      const { compiled, errors } = validate(JSON.stringify(changed));
      expect(compiled === undefined).toBe(errors.length > 0);
    }),
    { numRuns: 500 },
  );
});

test("the reference lists every code", () => {
  const page = readFileSync(shipped("docs/card-format.md"), "utf8");

  expect(Object.keys({ ...ERRORS, ...WARNINGS }).filter((code) => !page.includes(`| \`${code}\` |`))).toEqual([]);
});
