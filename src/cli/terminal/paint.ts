import { styleText } from "node:util";
import { restsOnChangedTests } from "../../lib/showing/evidence.ts";
import { fileLabel, inert } from "../../lib/showing/inert.ts";
import type { ReviewView } from "../../sessions/index.ts";

type Style = Parameters<typeof styleText>[0];

/** Where the flags send an approval. */
export interface Destination {
  branch?: string;
  push?: boolean;
  pullRequest?: boolean;
}

const CHECK_OUTPUT_LINES = 20;
const DIFF_COLOURS = { "+": "green", "-": "red", "@": "cyan" } as const;

/** In colour, unless standard output is no terminal or NO_COLOR is set. Each line has its own colour codes. */
export function painted(style: Style, text: string): string {
  return inert(text).replace(/[^\n]+/g, (line) => styleText(style, line));
}

export function diffLines(diff: string): string[] {
  let inHeader = false;
  return diff
    .trimEnd()
    .split("\n")
    .map((line) => {
      inHeader = line.startsWith("diff --git ") || (inHeader && !line.startsWith("@@"));
      const colour = Object.entries(DIFF_COLOURS).find(([sign]) => line.startsWith(sign))?.[1];
      return inHeader || colour ? painted(inHeader ? "bold" : (colour ?? []), line) : inert(line);
    });
}

/** The diff first, so that what must be read before deciding is at the bottom of the screen. */
export function reviewLines(review: ReviewView, checkOutput = "", asked: Destination = {}): string[] {
  const { diff, included_user_diff, files, warnings, checks, message } = review;
  const own = included_user_diff
    ? [
        "",
        painted("yellow", "Approving also commits these uncommitted changes of yours:"),
        ...diffLines(included_user_diff),
      ]
    : [];
  return [
    ...diffLines(diff),
    ...own,
    "",
    ...files.map(fileLine),
    ...warnings.map((warning) => painted("yellow", `! ${warning}`)),
    ...new Set(checks.map(({ command, exit_code }) => painted("dim", `$ ${command} (exit ${exit_code})`))),
    ...verdictLines(review, checkOutput),
    "",
    ...destinationOf(review, asked).map((line) => painted("dim", line)),
    painted("bold", `Review: ${message ?? ""}`),
  ];
}

/** What the check says of some changes, and what that is worth. */
export function verdictLines({ check, evidence }: Pick<ReviewView, "check" | "evidence">, output = ""): string[] {
  const passes = check?.exit_code === 0;
  return [
    ...(check?.exit_code ? inert(output).trimEnd().split("\n").slice(-CHECK_OUTPUT_LINES) : []),
    check
      ? painted(passes ? "green" : "red", `The check ${passes ? "passes" : "FAILS"}: ${check.command}`)
      : painted("yellow", "No check has run on these changes."),
    ...(evidence ? [painted(restsOnChangedTests(evidence) ? "red" : [], evidence.summary)] : []),
  ];
}

function destinationOf({ branch: usual, remote }: ReviewView, { branch, push, pullRequest }: Destination): string[] {
  if ((push || pullRequest) && !remote) return ["Approving cannot push until you add a remote with `git remote add`."];
  const unasked = remote?.unasked ?? "commit";
  const isSentFurther = unasked === "commit" && (push || pullRequest);
  // What is pushed goes to a branch that the server names, and not to the one that the review gives.
  const name = branch ?? (isSentFurther ? undefined : usual);
  const place = name ? `the branch ${name}` : isSentFurther && "a branch of this session's own";
  const reach = {
    commit: remote?.by_url ? ["The commit stays in this session unless it is pushed."] : [],
    push: ["Approving also pushes it."],
    pull_request: ["Approving also pushes it, for a pull request."],
  }[pullRequest ? "pull_request" : isSentFurther ? "push" : unasked];
  return [...(place ? [`Approving commits to ${place}.`] : []), ...reach];
}

export function fileLine(file: ReviewView["files"][number]): string {
  const { status, additions, deletions, binary, warning, withheld } = file;
  const size = binary ? "binary" : `${painted("green", `+${additions}`)} ${painted("red", `-${deletions}`)}`;
  const note = [warning, withheld && "It is left out of the commit."].filter(Boolean).join(" ");
  return `${status.padEnd(8)} ${fileLabel(file)}  ${size}${note && painted("yellow", `  ! ${note}`)}`;
}
