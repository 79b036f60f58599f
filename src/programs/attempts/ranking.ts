import { leavesDoubt, restsOnChangedTests } from "../../lib/showing/evidence.ts";
import type { Attempt, Contender, CrossRun, Ruling } from "./round.ts";
import { reasonsFor, type Tie } from "./wording.ts";

/**
 * The attempts that share first place on what was run. No run tells a test that was rightly updated from one that was
 * bent, so those that lead only by keeping the old tests share it with the best of those that dispute them.
 */
export function leadersOf<It extends Contender>(attempts: It[]): It[] {
  const leaders = bestOf(distinct(attempts), attempts);
  if (leaders.some(showsSomething)) return leaders;
  const disputing = distinct(attempts).filter((other) => leaders.some((it) => disputes(other, it)));
  return [...leaders, ...bestOf(disputing, attempts)];
}

function bestOf<It extends Contender>(some: It[], all: It[]): It[] {
  const [best, ...rest] = some.toSorted((a, b) => compare(faultsOf(a, all), faultsOf(b, all)));
  if (!best || best.error) return [];
  return [best, ...rest.filter((it) => compare(faultsOf(it, all), faultsOf(best, all)) === 0)];
}

function showsSomething({ evidence }: Contender): boolean {
  return evidence?.new_tests === "fail_without_change" || evidence?.check_on_base === "failed";
}

/** Whether `other` has changed the old tests into ones that fail on the base, and on `attempt` too. */
function disputes(other: Contender, attempt: Contender): boolean {
  const result = resultOf(other, attempt);
  return oldTestsOf(other) > oldTestsOf(attempt) && showsSomething(other) && ["failed", "unfit"].includes(result);
}

/** One attempt's word does not outweigh the old tests. That of two which pass each other's does. */
function isOutvoted(attempt: Contender, leaders: Contender[]): boolean {
  const against = leaders.filter((other) => disputes(other, attempt) && resultOf(other, attempt) === "failed");
  return against.some((a) => against.some((b) => resultOf(a, b) === "passed" && resultOf(b, a) === "passed"));
}

/** Of the tests of `author`, on the code of the other. */
function resultOf(author: Contender, { tests }: Contender): CrossRun["result"] {
  return tests.find(({ of }) => of === author.number)?.result ?? "unknown";
}

/** Best first. Attempts that made the same change share a rank. */
export function ranked(attempts: Contender[], ruling?: Ruling): Attempt[] {
  const leaders = leadersOf(attempts);
  const keyOf = (it: Contender): number[] => [
    Number(!leaders.includes(it)),
    Number(it.number !== ruling?.best),
    Number(leaders.includes(it) && isOutvoted(it, leaders)),
    ...faultsOf(it, attempts),
    sizeOf(it),
  ];
  const order = distinct(attempts).sort((a, b) => compare(keyOf(a), keyOf(b)));
  const tied = order.filter((it) => leaders.includes(it));
  return order.flatMap((attempt, at) => {
    const tie = tied.length > 1 && tied.includes(attempt) ? tieOf(attempt, tied, ruling) : undefined;
    const { work: _, ...shown } = attempt;
    const own = { ...shown, rank: at + 1, reasons: reasonsFor(attempt, trustedBy(attempt, attempts), tie) };
    const twins = attempts.filter(({ same_as }) => same_as === attempt.number);
    return [
      own,
      ...twins.map(({ work: __, ...twin }) => {
        const { rank, check, evidence, tests } = own;
        return {
          ...twin,
          rank,
          check,
          evidence,
          tests,
          reasons: [`It gave the same result as attempt ${own.number}.`],
        };
      }),
    ];
  });
}

/** `tied` has the winner first. */
function tieOf(attempt: Contender, tied: Contender[], ruling: Ruling | undefined): Tie {
  const won = attempt === tied[0];
  const alike = tied.filter((it) => oldTestsOf(it) === oldTestsOf(attempt));
  const opponent = (won ? tied : tied.slice(0, 1)).find((it) => !alike.includes(it));
  return {
    ruling,
    won,
    isSmallest: alike.every((it) => sizeOf(it) >= sizeOf(attempt)),
    oldTests: opponent && (oldTestsOf(attempt) < oldTestsOf(opponent) ? "kept" : "changed"),
  };
}

/** What counts against an attempt, the gravest first. */
function faultsOf(attempt: Contender, all: Contender[]): number[] {
  const { error, check = "passed", work, tests } = attempt;
  const trusted = trustedBy(attempt, all);
  return [
    Number(error !== undefined),
    ["passed", "unknown", "failed"].indexOf(check),
    Number(work?.changes.files.length === 0),
    oldTestsOf(attempt),
    tests.filter(({ of, result }) => result === "failed" && trusted.includes(of)).length,
  ];
}

function oldTestsOf({ evidence }: Contender): number {
  if (!evidence) return 0;
  return restsOnChangedTests(evidence) ? 2 : Number(leavesDoubt(evidence));
}

/** Whose tests count against an attempt. One that broke the old tests has no say over one that kept them. */
function trustedBy(attempt: Contender, all: Contender[]): number[] {
  return all.flatMap((other) => (oldTestsOf(other) <= oldTestsOf(attempt) ? other.number : []));
}

/** In lines. Tests count only between changes that are otherwise as large, so that writing them costs nothing. */
function sizeOf({ work }: Contender): number {
  const lines = (tests: boolean): number =>
    (work?.changes.files ?? [])
      .filter(({ test = false }) => test === tests)
      .reduce((sum, { additions, deletions }) => sum + additions + deletions, 0);
  return lines(false) + lines(true) / (lines(true) + 1);
}

function distinct<It extends Contender>(attempts: It[]): It[] {
  return attempts.filter(({ same_as }) => same_as === undefined);
}

function compare(a: number[], b: number[]): number {
  return a.map((value, at) => value - (b[at] ?? 0)).find(Boolean) ?? 0;
}
