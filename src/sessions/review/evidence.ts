// What a green check is worth. All of it comes from runs that Baton makes itself, so no model's word can change it.

import { clip } from "../../lib/text.ts";
import { allOf } from "../../lib/timing/together.ts";
import type { ChangedFile, Changes, Checkout } from "../../workspace/index.ts";
import type { Evidence, Findings } from "../log/evidence.ts";
import type { Trials, Verdict } from "../program.ts";

/** An open review is part of a session's state, which stays small. The run's event has more. */
const MAX_OUTPUT_CHARS = 1_000;

export interface Change {
  checkout: Checkout;
  changes: Pick<Changes, "files" | "flags" | "first_tests">;
  /** Whether the check passes on it. */
  passes: boolean;
  /** What it is called in a sentence. */
  name?: string;
}

/** One field of the evidence, with the runs that it rests on. */
interface Finding<Field extends keyof Findings> {
  value: Findings[Field];
  why?: string;
  verdicts?: Verdict[];
}

const RED = "The check fails on the change, so this run would prove nothing.";

export async function gatherEvidence(trials: Trials, change: Change): Promise<Evidence> {
  const { files, flags, first_tests } = change.changes;
  const tests = testPathsIn(files);
  const ofCheck = flags.flatMap(({ kind, path }) => (kind === "check_changed" ? path : []));
  const editsTests = files.some(({ test, status }) => test && status !== "added");
  // With no old tests there is nothing to hide, and the run with the old check leaves the new tests out too.
  const mayHide = change.passes && !first_tests && ofCheck.length === 0;

  // What can expose a change goes first, in case time runs out.
  const oldTests = editsTests
    ? withRestored(trials, change, tests, "tests")
    : withoutAdded(trials, change, mayHide ? tests : []);
  const oldCheck = withRestored(trials, change, ofCheck[0] ? [...new Set([...ofCheck, ...tests])] : [], "check");
  const onBase = onTheBase(trials, change);
  const newTests = onBase.then((base) => withNewTests(trials, change, base));
  await allOf<unknown>([oldTests, oldCheck, newTests]);
  const found = {
    check_on_base: await onBase,
    new_tests: await newTests,
    old_tests: await oldTests,
    old_check: await oldCheck,
  };

  const fields = ["check_on_base", "new_tests", "old_tests", "old_check"] as const;
  const evidence = {
    check_on_base: found.check_on_base.value,
    new_tests: found.new_tests.value,
    old_tests: found.old_tests.value,
    old_check: found.old_check.value,
    why: Object.fromEntries(fields.flatMap((field) => (found[field].why ? [[field, found[field].why]] : []))),
    runs: fields.flatMap((field) =>
      (found[field].verdicts ?? []).flatMap(({ trial }) =>
        trial ? { for: field, ...trial, output: clip(trial.output, MAX_OUTPUT_CHARS) } : [],
      ),
    ),
  };
  return { ...evidence, summary: summaryOf(evidence, change.passes) };
}

/** Every name of each test file that a change touches. A file that is moved out of the tests stays where it went. */
export function testPathsIn(files: readonly ChangedFile[]): string[] {
  return files.flatMap(({ test, old_test, path, old_path }) =>
    test ? [...(old_test ? [] : [path]), ...(old_path ? [old_path] : [])] : [],
  );
}

/** Whether a change has added a test file, or lines to one. */
export function bringsTests(files: readonly ChangedFile[]): boolean {
  return files.some(({ test, old_test, status, additions, binary }) => {
    return test && !old_test && status !== "deleted" && (additions > 0 || binary);
  });
}

async function onTheBase(trials: Trials, { checkout }: Change): Promise<Finding<"check_on_base">> {
  const verdict = await trials.run("the base", { ...checkout, tree: checkout.base });
  if (verdict.passes === undefined) return { value: "unknown", why: verdict.why, verdicts: [verdict] };
  return { value: verdict.passes ? "passed" : "failed", verdicts: [verdict] };
}

async function withNewTests(
  trials: Trials,
  { checkout, changes: { files }, passes, name = "the change" }: Change,
  base: Finding<"check_on_base">,
): Promise<Finding<"new_tests">> {
  if (!bringsTests(files)) return { value: "none" };
  if (!passes) return { value: "unknown", why: RED };
  if (base.value !== "passed")
    return { value: "unknown", why: base.why ?? "The check already fails on the base, with or without the new tests." };
  const verdict = await trials.run(
    `the base with only the tests of ${name}`,
    { ...checkout, tree: checkout.base },
    { kind: "graft", from: checkout.tree, paths: testPathsIn(files) },
  );
  if (verdict.passes === undefined) return { value: "unknown", why: verdict.why, verdicts: [verdict] };
  return { value: verdict.passes ? "pass_without_change" : "fail_without_change", verdicts: [verdict] };
}

/** A test file that is only added can still silence the old ones, as by ending their process with a success. */
async function withoutAdded(trials: Trials, change: Change, paths: string[]): ReturnType<typeof withRestored> {
  const found = await withRestored(trials, change, paths, "tests");
  const [, control] = found.verdicts ?? [];
  // If even a fresh copy with the new files fails, they silence nothing there.
  const isHarmless = found.value === "pass_with_change" || control?.passes === false;
  return isHarmless ? { value: "untouched", verdicts: found.verdicts } : found;
}

/** Runs the check on the change with `paths` as the base has them. */
async function withRestored(
  trials: Trials,
  { checkout, passes, name = "the change" }: Change,
  paths: string[],
  what: "tests" | "check",
): Promise<Finding<"old_tests" | "old_check">> {
  if (paths.length === 0) return { value: "untouched" };
  if (!passes) return { value: "unknown", why: RED };
  const recipe = { kind: "graft", from: checkout.base, paths } as const;
  const verdict = await trials.run(`${name} with the old ${what}`, checkout, recipe);
  if (verdict.passes === undefined) return { value: "unknown", why: verdict.why, verdicts: [verdict] };
  if (verdict.passes) return { value: "pass_with_change", verdicts: [verdict] };

  // A scratch checkout lacks what the agent installed or built, and that must not be blamed on its tests.
  const control = await trials.run(`a fresh copy of ${name}`, checkout);
  if (control.passes) return { value: "fail_with_change", verdicts: [verdict, control] };
  const lacking =
    "The check fails on a fresh copy of the change too. It may need what the agent installed or built, or be flaky.";
  return { value: "unknown", why: control.why ?? lacking, verdicts: [verdict, control] };
}

function summaryOf(evidence: Omit<Evidence, "summary">, passes: boolean): string {
  const { check_on_base, new_tests, old_tests, old_check, why } = evidence;
  if (!passes) {
    const before = { passed: ", and passes without it", failed: ", and also without it", unknown: "" };
    return `The check fails with this change${before[check_on_base]}.`;
  }
  if (old_tests === "fail_with_change") return "The check passes only because tests were changed.";
  if (old_check === "fail_with_change") return "The check passes only because the check itself was changed.";
  const doubt = why.old_tests ?? why.old_check;
  if (doubt) return `Tests or the check were changed, and it is not known whether the old ones pass. ${doubt}`;
  if (new_tests === "fail_without_change") return "The new tests fail without this change and pass with it.";
  if (new_tests === "pass_without_change")
    return "The new tests pass without this change too, so they do not show that it works.";
  if (check_on_base === "failed") return "The check fails without this change and passes with it.";
  if (check_on_base === "passed" && new_tests === "none")
    return "No test was added, and the check passes without this change too.";
  return `It is not known whether the check would pass without this change. ${why.new_tests ?? why.check_on_base}`;
}
