import { code } from "../../lib/showing/markdown.ts";
import { listed, oneLine } from "../../lib/text.ts";
import type { Attempt, Contender, CrossRun, Ruling } from "./round.ts";

const MAX_QUOTE_CHARS = 400;
const MAX_NAMES = 3;

export interface Tie {
  ruling: Ruling | undefined;
  won: boolean;
  isSmallest: boolean;
  /** What it did with them, if that is what the tie is about. */
  oldTests?: "kept" | "changed";
}

/** Why an attempt stands where it does. Only the tests of those in `trusted` count against it. */
export function reasonsFor({ error, check, evidence, work, tests }: Contender, trusted: number[], tie?: Tie): string[] {
  if (error) return [`It did not finish: ${oneLine(error.message, MAX_QUOTE_CHARS)}`];
  const whose = (result: CrossRun["result"]): number[] => tests.flatMap((it) => (it.result === result ? it.of : []));
  const passed = named(whose("passed"));
  const [failed, disputed] = [true, false].map((counts) =>
    named(whose("failed").filter((of) => trusted.includes(of) === counts)),
  );
  const isUnchanged = work?.changes.files.length === 0;
  return [
    isUnchanged && "It changed no file.",
    evidence?.summary,
    !evidence &&
      check &&
      { passed: "The check passes.", failed: "The check fails.", unknown: "The check did not end." }[check],
    failed && `It fails the new tests of ${failed}.`,
    disputed && `It fails the tests of ${disputed}, which changed the old tests or the check.`,
    passed && `It passes the new tests of ${passed}.`,
    ...tests.map(({ of, names }) => {
      return (
        names && `The tests of attempt ${of} do not count against it: they need ${code(listed(names, MAX_NAMES))}.`
      );
    }),
    tie && tieWords(tie, isUnchanged),
  ]
    .filter((reason) => typeof reason === "string")
    .filter(Boolean);
}

function tieWords({ ruling, won, isSmallest, oldTests }: Tie, isUnchanged: boolean): string {
  if (ruling?.best !== undefined) {
    const reason = oneLine(ruling.reason, MAX_QUOTE_CHARS);
    return won
      ? `It tied, and the judge preferred it: ${reason}`
      : `It tied, and the judge preferred attempt ${ruling.best}.`;
  }
  if (oldTests) {
    const ground = {
      kept: won ? "it keeps the old tests" : "two others agree on tests that it fails",
      changed: won ? "two attempts agree on how the old tests change" : "the winner keeps the old tests",
    }[oldTests];
    return `It tied, and ${ground}. ${(won && ruling?.reason) || ""}`.trim();
  }
  if (won)
    return `It tied, and ${isUnchanged ? "came first" : "no other's diff is smaller"}. ${ruling?.reason ?? ""}`.trim();
  return `It tied, and ${isSmallest ? "came later" : "its diff is larger"}.`;
}

/** The whole ranking, for a user to read. */
export function accountOf(attempts: Attempt[]): string {
  const lines = attempts.map(({ number, agent, model, reasons }) => {
    const maker = model ?? (attempts.some((other) => other.agent !== agent) ? agent : undefined);
    return `- Attempt ${number}${maker ? ` (${code(maker)})` : ""}: ${reasons.join(" ")}`;
  });
  const [best] = attempts;
  const heading =
    best && !best.error ? `**Attempt ${best.number} of ${attempts.length} won.**` : "No attempt finished.";
  return `${heading}\n\n${lines.join("\n")}`;
}

function named(numbers: number[]): string {
  if (numbers.length === 0) return "";
  return `${numbers.length > 1 ? "attempts" : "attempt"} ${new Intl.ListFormat("en-GB").format(numbers.map(String))}`;
}
