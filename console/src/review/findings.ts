import { leavesDoubt, restsOnChangedTests } from "../../../src/lib/showing/evidence.ts";
import type { Evidence } from "../api/types.ts";
import type { Tone } from "../ui/status.tsx";

export type Field = Evidence["runs"][number]["for"];

const TIMED_OUT = 124;

const FINDINGS: { [F in Field]: Record<Evidence[F], [Tone, string]> } = {
  check_on_base: {
    passed: ["plain", "The check passes without this change."],
    failed: ["plain", "The check fails without this change."],
    unknown: ["attention", "It is not known whether the check passes without this change."],
  },
  new_tests: {
    fail_without_change: ["good", "The new tests fail on the old code."],
    pass_without_change: ["attention", "The new tests pass on the old code too."],
    none: ["plain", "No test was added."],
    unknown: ["attention", "It is not known whether the new tests fail on the old code."],
  },
  old_tests: {
    pass_with_change: ["good", "Tests were edited or deleted, and the old ones still pass."],
    fail_with_change: ["bad", "Tests were changed, and the old ones fail on the new code."],
    untouched: ["plain", "No test was edited or deleted."],
    unknown: ["attention", "Tests were changed, and it is not known whether the old ones pass."],
  },
  old_check: {
    pass_with_change: ["good", "The check itself was changed, and the old one still passes."],
    fail_with_change: ["bad", "The check itself was changed, and the old one fails on the new code."],
    untouched: ["plain", "The check's own scripts and configuration are as they were."],
    unknown: ["attention", "The check itself was changed, and it is not known whether the old one passes."],
  },
};

export const FIELDS: Field[] = ["check_on_base", "new_tests", "old_tests", "old_check"];

export function findingOf<F extends Field>(evidence: Evidence, field: F): [Tone, string] {
  return FINDINGS[field][evidence[field]];
}

/** How a change that passes the check would fare, had it left the tests and the check itself alone. */
export function underOldTests(evidence: Evidence): "passed" | "failed" | "unknown" {
  if (restsOnChangedTests(evidence)) return "failed";
  return leavesDoubt(evidence) ? "unknown" : "passed";
}

/** Good only where the runs show that the change is what makes the check pass. */
export function toneOf(evidence: Evidence, passes: boolean): Tone {
  const old = underOldTests(evidence);
  if (!passes || old === "failed") return "bad";
  const isShown = evidence.new_tests === "fail_without_change" || evidence.check_on_base === "failed";
  return isShown && old === "passed" ? "good" : "attention";
}

/** Whether a run that would settle a field has yet to end. One that would prove nothing, or timed out, is not made. */
export function hasRunsLeft(evidence: Evidence, passes: boolean): boolean {
  // Old tests that fail are confirmed by a second run, on the change itself.
  const needed = {
    check_on_base: 1,
    new_tests: passes && evidence.check_on_base === "passed" ? 1 : 0,
    old_tests: passes ? 2 : 0,
    old_check: passes ? 2 : 0,
  };
  return FIELDS.some((field) => {
    const runs = evidence.runs.filter((run) => run.for === field);
    const timedOut = runs.some(({ exit_code }) => exit_code === TIMED_OUT);
    return evidence[field] === "unknown" && runs.length < needed[field] && !timedOut;
  });
}
