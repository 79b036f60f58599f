import { Failure } from "../../../../lib/failure.ts";
import { isObject } from "../../../../lib/json.ts";
import type { Path } from "../../../../lib/reading/spelling.ts";
import type { Use } from "../draft.ts";
import { parseCondition } from "../expressions/conditions.ts";
import { FORBIDDEN_NAMES, type Key } from "../expressions/paths.ts";
import { notAPath, type Piece, piecesOf } from "../expressions/templates.ts";
import type { Report } from "../reading/problems.ts";

/** One reference in a card. */
export interface Read {
  path: Key[];
  written: string;
  at: Path;
  as: Use["as"];
  /** What its place says that the value must be. */
  type?: "number" | "array";
  /** It only asks whether there is a value. */
  optional?: boolean;
}

/** Every well-formed reference in a value, those used as an index included. The others are reported. */
export function readsOf({ value, at, as }: Use, report: Report): Read[] {
  const isCondition = as === "condition" || as === "check";
  const found = isCondition ? inCondition(String(value), at, as, report) : inTemplate(value, at, as, report);
  return found.flatMap(withIndexes).filter((read) => isAllowed(read, report));
}

function isAllowed({ path, written, at }: Read, report: Report): boolean {
  const name = path.find((key) => typeof key === "string" && FORBIDDEN_NAMES.has(key));
  if (!name) return true;
  report("forbidden_name", at, `\`${written}\` goes through \`${name}\`, which no path may. Remove it.`, written);
  return false;
}

function withIndexes(read: Read): Read[] {
  const reads = [read];
  for (const { path } of reads) {
    for (const key of path) if (typeof key === "object") reads.push({ ...read, path: key.path, type: undefined });
  }
  return reads;
}

function inTemplate(value: unknown, at: Path, as: Use["as"], report: Report): Read[] {
  const inner = as === "count" || as === "list" ? "template" : as;
  if (Array.isArray(value)) return value.flatMap((item, index) => inTemplate(item, [...at, index], inner, report));
  if (isObject(value))
    return Object.entries(value).flatMap(([key, item]) => inTemplate(item, [...at, key], inner, report));
  return typeof value === "string" ? inPieces(piecesOf(value), at, as, report) : [];
}

function inPieces(pieces: Piece[], at: Path, as: Use["as"], report: Report): Read[] {
  return pieces.flatMap((piece): Read[] => {
    if (typeof piece === "string") {
      const [open] = /(\{\{|\$\{) ?\p{L}[\w.-]{0,40}/u.exec(piece) ?? [];
      if (open)
        report("unclosed_reference", at, `\`${open}\` is never closed, so it stays text. Close its braces.`, open);
      return [];
    }
    const { path, written } = piece;
    if (path) return [{ path, written, at, as, type: as === "count" ? "number" : as === "list" ? "array" : undefined }];
    report("bad_reference", at, notAPath(written), written);
    return [];
  });
}

export function inCondition(condition: string, at: Path, as: Use["as"], report: Report): Read[] {
  try {
    return [...parseCondition(condition).operands.values()].flatMap((operand): Read[] => {
      if (operand.kind === "text") return inPieces(operand.pieces, at, as, report);
      const { path, written, numeric, kind } = operand;
      return [{ path, written, at, as, type: numeric ? "number" : undefined, optional: kind === "presence" }];
    });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    report("bad_condition", at, error.message);
    return [];
  }
}
