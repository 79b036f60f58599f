import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { retyped } from "../../../lib/reading/pasted.ts";
import { decode } from "../../../lib/text.ts";

const MAX_SEARCHED_BYTES = 16 * 1024 * 1024;
const JSON_ID = /(?<![\w-])id["']?[\s:=]{1,20}["' ]{0,3}(\w[\w.-]*)/gi;
const MARKDOWN_NAME = /^[ \t"']*name["']?[ \t:=]{1,20}["']?(\w[\w. -]*)/gim;

export function isMarkdown(path: string): boolean {
  return /\.md$/i.test(path);
}

/** `coder` for `team/Coder.json.txt`. */
export function stemOf(file: string): string {
  return basename(file)
    .replace(/(\.(json[c5]?|md|markdown|ya?ml|toml|txt))+$/i, "")
    .toLowerCase();
}

/** The ids, in lower case, that a file which does not load may have been meant for. Undefined if it could be any. */
export function intendedIds(file: string, builtIn: readonly string[]): string[] | undefined {
  const text = legibleText(file);
  const named = [...(text ?? "").matchAll(isMarkdown(file) ? MARKDOWN_NAME : JSON_ID)];
  const ids = named.map(([, id = ""]) => id.trim().replace(/\s+/g, "-").toLowerCase());
  const stem = stemOf(file);
  if (ids.length > 0 || builtIn.includes(stem)) return builtIn.includes(stem) ? [stem, ...ids] : ids;
  if (text === undefined) return undefined;
  // Markdown takes its id from the file's name, and JSON that speaks of no tools limits none.
  if (isMarkdown(file)) return [stem];
  return /tool|execution/i.test(text) ? undefined : [];
}

/** Ids are ASCII, so dropping the zero bytes is enough to find one in UTF-16. */
function legibleText(file: string): string | undefined {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > MAX_SEARCHED_BYTES) return undefined;
    return retyped(decode(readFileSync(file)).replace(/[\0\ufffd]/g, ""));
  } catch {
    return undefined;
  }
}
