import parseDiff from "parse-diff";
import type { Review } from "../api/types.ts";

export type ChangedFile = Review["files"][number];

export interface Line {
  kind: "add" | "del" | "normal";
  text: string;
  before?: number;
  after?: number;
}

/** `meta` is a hunk's header, or git's remark on a missing newline. */
export type Row = Line | { kind: "meta"; text: string };

const ESCAPES: Record<string, string> = {
  '"': '\\"',
  "\\": "\\\\",
  "\x07": "\\a",
  "\b": "\\b",
  "\t": "\\t",
  "\n": "\\n",
  "\v": "\\v",
  "\f": "\\f",
  "\r": "\\r",
};

/**
 * The rows of each file, by path. A patch is found by the header that git writes for the listed name, because reading
 * names out of headers is ambiguous, and a file must never be shown with another's changes.
 */
export function rowsByPath({ diff, files }: Pick<Review, "diff" | "files">): Map<string, Row[]> {
  const patches = Map.groupBy(diff.split(/(?<=\n)(?=diff --git )/), (patch) => patch.slice(0, patch.indexOf("\n")));
  return new Map(
    files.flatMap(({ path, old_path = path }) => {
      const own = patches.get(`diff --git ${quoted(`a/${old_path}`)} ${quoted(`b/${path}`)}`);
      return own ? [[path, own.flatMap(rowsOf)]] : [];
    }),
  );
}

function quoted(name: string): string {
  const escaped = [...name]
    .map((character) => {
      const isControl = character < " " || character === "\x7f";
      return (
        ESCAPES[character] ?? (isControl ? `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}` : character)
      );
    })
    .join("");
  return escaped === name ? name : `"${escaped}"`;
}

function rowsOf(patch: string): Row[] {
  const modes = patch.match(/(?<=\n)(old|new) mode \d+/g)?.join(", ");
  const hunks = parseDiff(patch).flatMap(({ chunks }) => chunks);
  const rows = hunks.flatMap(({ content, changes }): Row[] => [{ kind: "meta", text: content }, ...changes.map(rowOf)]);
  return modes ? [{ kind: "meta", text: modes }, ...rows] : rows;
}

function rowOf(change: parseDiff.Change): Row {
  const text = change.content.slice(1).replace(/\r$/, "");
  if (change.content.startsWith("\\")) return { kind: "meta", text: text.trim() };
  if (change.type === "normal") return { kind: "normal", text, before: change.ln1, after: change.ln2 };
  return change.type === "add" ? { kind: "add", text, after: change.ln } : { kind: "del", text, before: change.ln };
}
