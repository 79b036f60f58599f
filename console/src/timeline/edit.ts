import { inert } from "../../../src/lib/showing/inert.ts";
import type { EventOf } from "../api/types.ts";
import type { Line } from "../review/diff.ts";

/** Comparing takes a cell for each pair of lines. Beyond this many, all of the old text gives way to all of the new. */
const MAX_CELLS = 250_000;

export interface Edit {
  path: string;
  /** Where in the file, if the lines do not say. */
  place?: string;
  lines: Line[];
  /** Its lines are all that changes. An overwritten file or further occurrences would add to them. */
  isExact: boolean;
}

/** What a call of the file editor writes, as a diff. Nothing for any other call. */
export function editOf({ tool_name, args }: EventOf<"tool_call">): Edit | undefined {
  const { command, path, file_text, old_str, new_str, insert_line, replace_all } = args;
  if (tool_name !== "file_editor" || typeof path !== "string") return undefined;
  if (command === "create" && typeof file_text === "string")
    return { path, place: "The whole file", lines: compare([], linesOf(file_text)), isExact: false };
  if (typeof new_str !== "string") return undefined;
  if (command === "insert" && typeof insert_line === "number") {
    const place = insert_line === 0 ? "At the top" : `After line ${insert_line}`;
    return { path, place, lines: compare([], linesOf(new_str)), isExact: true };
  }
  if (command !== "str_replace" || typeof old_str !== "string") return undefined;
  // An ending that only one side has is part of the change.
  const ending = [old_str, new_str].every((text) => text === "" || text.endsWith("\n"));
  const lines = compare(linesOf(old_str, ending), linesOf(new_str, ending));
  return { path, place: replace_all ? "Every occurrence" : undefined, lines, isExact: !replace_all };
}

function linesOf(text: string, dropsEnding = true): string[] {
  return text === "" ? [] : (dropsEnding ? text.replace(/\r?\n$/, "") : text).split(/\r?\n/).map(inert);
}

/** By the longest common subsequence, with what is removed before what replaces it. */
function compare(before: string[], after: string[]): Line[] {
  const width = after.length + 1;
  const common = new Uint32Array(before.length * after.length > MAX_CELLS ? 0 : (before.length + 1) * width);
  const from = (old: number, now: number): number => common[old * width + now] ?? 0;
  for (let old = before.length - 1; old >= 0 && common.length > 0; old--) {
    for (let now = after.length - 1; now >= 0; now--) {
      common[old * width + now] =
        before[old] === after[now] ? from(old + 1, now + 1) + 1 : Math.max(from(old + 1, now), from(old, now + 1));
    }
  }

  const lines: Line[] = [];
  for (let [old, now] = [0, 0]; old < before.length || now < after.length; ) {
    const [gone, come] = [before[old], after[now]];
    const isGone = gone !== undefined && (come === undefined || from(old + 1, now) >= from(old, now + 1));
    const kind = gone === come ? "normal" : isGone ? "del" : "add";
    lines.push({ kind, text: (kind === "add" ? come : gone) ?? "" });
    if (kind !== "add") old++;
    if (kind !== "del") now++;
  }
  return lines;
}
