import { styleText } from "node:util";
import type { ReviewView } from "../sessions/review-view.ts";

type Style = Parameters<typeof styleText>[0];

const CONTROL_PICTURES = 0x2400;
const DIFF_COLOURS = { "+": "green", "-": "red", "@": "cyan" } as const;

/** Text from a model or a file, made unable to move the cursor, hide a line or reorder one. */
export function inert(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : "\ufffd";
  });
}

/** In colour, unless standard output is no terminal or NO_COLOR is set. */
export function painted(style: Style, text: string): string {
  return styleText(style, inert(text));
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
export function reviewLines(review: ReviewView): string[] {
  const { diff, included_user_diff, files, warnings, checks, check, message } = review;
  const own = included_user_diff
    ? [
        "",
        painted("yellow", "Approving also commits these uncommitted changes of yours:"),
        ...diffLines(included_user_diff),
      ]
    : [];
  const verdict = check
    ? painted(
        check.exit_code === 0 ? "green" : "red",
        `The check ${check.exit_code === 0 ? "passes" : "FAILS"}: ${check.command}`,
      )
    : painted("yellow", "No check has run on these changes.");
  return [
    ...diffLines(diff),
    ...own,
    "",
    ...files.map(fileLine),
    ...warnings.map((warning) => painted("yellow", `! ${warning}`)),
    ...checks.map(({ command, exit_code }) => painted("dim", `$ ${command} (exit ${exit_code})`)),
    verdict,
    "",
    painted("bold", `Review: ${message ?? ""}`),
  ];
}

function fileLine({
  path,
  status,
  additions,
  deletions,
  binary,
  warning,
  withheld,
}: ReviewView["files"][number]): string {
  const size = binary ? "binary" : `${painted("green", `+${additions}`)} ${painted("red", `-${deletions}`)}`;
  const note = [warning, withheld && "It is left out of the commit."].filter(Boolean).join(" ");
  return `${status.padEnd(8)} ${inert(path).replaceAll("\n", "␊")}  ${size}${note && painted("yellow", `  ! ${note}`)}`;
}
