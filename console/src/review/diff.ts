import parseDiff from "parse-diff";
import { inert } from "../../../src/lib/showing/inert.ts";
import { patchHeader } from "../../../src/lib/showing/patch-header.ts";
import type { Review } from "../api/types.ts";

export type ChangedFile = Review["files"][number];
export type Flag = Review["flags"][number];

export interface Line {
  kind: "add" | "del" | "normal";
  text: string;
  before?: number;
  after?: number;
  /** The id of its hunk, if the file can be approved in parts. */
  hunk?: string;
}

/** `meta` is a hunk's header, which alone has a `hunk`, or git's remark on a missing newline. */
export type Row = Line | { kind: "meta"; text: string; hunk?: string };

const MODES = [
  [/\n(new file mode|index \S+) 120000\n/, "A symbolic link. Its text is where it points."],
  [/\nnew (file )?mode 100755\n/, "Now executable."],
  [/\nnew mode 100644\n/, "No longer executable."],
] as const;

/**
 * The rows of each file, by path. A patch is found by the header that git writes for the listed name, because reading
 * names out of headers is ambiguous, and a file must never be shown with another's changes.
 */
export function rowsByPath({ diff, files }: Pick<Review, "diff" | "files">): Map<string, Row[]> {
  const patches = Map.groupBy(diff.split(/(?<=\n)(?=diff --git )/), (patch) => patch.slice(0, patch.indexOf("\n")));
  return new Map(
    files.flatMap(({ path, old_path, hunks }) => {
      const own = patches.get(patchHeader(path, old_path));
      return own ? [[path, own.flatMap((patch) => rowsOf(patch, hunks))]] : [];
    }),
  );
}

function rowsOf(patch: string, hunks: ChangedFile["hunks"]): Row[] {
  const modes = MODES.flatMap(([line, text]): Row[] => (line.test(patch) ? [{ kind: "meta", text }] : []));
  // Line endings are shown only where they differ.
  const isAllCrlf = !/\n[-+ ](?!-- |\+\+ )[^\n]*(?<!\r)\n(?!\\)/.test(patch);
  const ids = new Map(hunks.map(({ id, old_start, new_start }) => [`${old_start} ${new_start}`, id]));
  const sections = parseDiff(patch).flatMap(({ chunks }) => chunks);
  const rows = sections.flatMap(({ content, changes, oldStart, newStart }): Row[] => {
    const hunk = ids.get(`${oldStart} ${newStart}`);
    const lines = changes.map((change) => rowOf(change, isAllCrlf));
    return [
      { kind: "meta", text: inert(content), hunk },
      ...lines.map((row) => (row.kind === "meta" ? row : { ...row, hunk })),
    ];
  });
  return [...modes, ...rows];
}

function rowOf(change: parseDiff.Change, isAllCrlf: boolean): Row {
  const text = inert(change.content.slice(1).replace(isAllCrlf ? /\r$/ : /$/, ""));
  if (change.content.startsWith("\\")) return { kind: "meta", text: text.trim() };
  if (change.type === "normal") return { kind: "normal", text, before: change.ln1, after: change.ln2 };
  return change.type === "add" ? { kind: "add", text, after: change.ln } : { kind: "del", text, before: change.ln };
}
