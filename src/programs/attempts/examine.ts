// Runs all that a ranking rests on: each attempt's check, its evidence, and its new tests on every other's code.

import { clip } from "../../lib/text.ts";
import { allOf } from "../../lib/timing/together.ts";
import { bringsTests, gatherEvidence, type Step, testPathsIn, textOf } from "../../sessions/index.ts";
import type { Changes, Checkout } from "../../workspace/index.ts";
import { namesOnlyIn } from "./private-names.ts";
import type { Attempt, CrossRun } from "./round.ts";

const MAX_OUTPUT_CHARS = 1_000;

/** An attempt with all but its rank. */
export interface Examined extends Attempt {
  work?: Work;
}

interface Work {
  files: Checkout;
  changes: Changes;
  answer: string;
}

type Finished = Examined & { work: Work };

export async function examine(step: Step, entrants: { attempt: Attempt; name: string }[]): Promise<Examined[]> {
  const all = await allOf(entrants.map(({ attempt, name }) => readEnding(step, attempt, name)));
  const finished = all.filter((it): it is Finished => it.work !== undefined);
  // Where nobody changed a file, the answers are the work.
  const hasChanges = finished.some(({ work }) => work.changes.files.length > 0);
  const identityOf = ({ work }: Finished): string => (hasChanges ? work.files.tree : work.answer.trim());
  for (const attempt of finished) {
    const first = finished.find((other) => identityOf(other) === identityOf(attempt));
    if (first !== attempt) attempt.same_as = first?.number;
  }
  if (!hasChanges || !(await step.workspace.info()).check) return all;

  const distinct = finished.filter(({ same_as }) => same_as === undefined);
  await allOf(distinct.map((attempt) => prove(step, attempt)));
  const green = distinct.filter(({ check }) => check === "passed");
  const authors = green.filter(({ work }) => bringsTests(work.changes.files));
  await allOf(
    green.map(async (attempt) => {
      attempt.tests = await allOf(
        authors.flatMap((author) => (author === attempt ? [] : cross(step, author, attempt))),
      );
    }),
  );
  return all;
}

async function readEnding(step: Step, attempt: Attempt, name: string): Promise<Examined> {
  const [news, own] = [step.children.news(name), step.children.workOf(name)];
  if (news?.kind === "fail") return { ...attempt, error: news.error };
  if (news?.kind !== "done" || !own) throw new Error(`${name} has not ended`);
  const answer = typeof news.result === "string" ? news.result : JSON.stringify(news.result);
  const work = { files: own.files, changes: await step.workspace.changes(own.files), answer };
  return { ...attempt, work, ...(own.passes !== undefined && { check: own.passes ? "passed" : "failed" }) };
}

async function prove({ trials }: Step, attempt: Finished): Promise<void> {
  const { files: checkout, changes } = attempt.work;
  const name = `attempt ${attempt.number}`;
  if (!attempt.check) {
    const { passes } = await trials.run(changes.files[0] ? name : "the base", checkout);
    attempt.check = passes === undefined ? "unknown" : passes ? "passed" : "failed";
  }
  if (changes.files[0] && attempt.check !== "unknown")
    attempt.evidence = await gatherEvidence(trials, { checkout, changes, passes: attempt.check === "passed", name });
}

/** Runs the check on the code of `attempt`, with the tests, and the check's own files, as `author` has them. */
async function cross(step: Step, author: Finished, attempt: Finished): Promise<CrossRun> {
  const of = author.number;
  const paths = [author, attempt].flatMap(({ work: { changes } }) => [
    ...testPathsIn(changes.files),
    ...changes.flags.flatMap(({ kind, path }) => (kind === "check_changed" ? path : [])),
  ]);
  const { passes, trial } = await step.trials.run(
    `attempt ${attempt.number} with the tests of attempt ${of}`,
    attempt.work.files,
    { kind: "graft", from: author.work.files.tree, paths: [...new Set(paths)] },
  );
  if (passes !== false) return { of, result: passes ? "passed" : "unknown" };

  const output = clip(trial.output, MAX_OUTPUT_CHARS);
  const task = step.entries.flatMap((it) => (it.kind === "input" && it.from === "user" ? textOf(it.content) : []));
  const suspects = namesOnlyIn(author.work.changes, task.join("\n"));
  const { found } = suspects[0] ? await step.workspace.mentions(attempt.work.files, suspects) : { found: suspects };
  const names = suspects.filter((name) => !found.includes(name));
  return names[0] ? { of, result: "unfit", names, output } : { of, result: "failed", output };
}
