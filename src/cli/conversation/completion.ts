import { basename, dirname } from "node:path";
import { type AutocompleteItem, type AutocompleteProvider, fuzzyFilter } from "@earendil-works/pi-tui";
import { fileLabel } from "../../lib/showing/inert.ts";
import { tail } from "../../lib/text.ts";
import type { Command } from "./commands.ts";
import { type Mentions, mentionOf } from "./mentions.ts";

const MAX_FILES = 30;
/** What the list keeps for its arrow and its margin. */
const LIST_COLUMNS = 4;

/** Offers commands after a `/` that begins the message, and files after an `@`. */
export function completionOf(commands: Command[], mentions: Mentions, columns: () => number): AutocompleteProvider {
  async function itemsFor(word: string): Promise<AutocompleteItem[]> {
    if (word.startsWith("/")) {
      const all = commands.map(({ name, description }) => ({ value: `/${name}`, label: `/${name}`, description }));
      return all.filter(({ value }) => value.startsWith(word));
    }
    const files = (await mentions.files()).filter((path) => fileLabel({ path }) === path);
    return fuzzyFilter(files, word.slice(1), (path) => path)
      .slice(0, MAX_FILES)
      .map((path) => ({ value: mentionOf(path), label: labelOf(path, columns() - LIST_COLUMNS) }));
  }
  return {
    async getSuggestions(lines, row, column) {
      const prefix = wordBefore(lines, row, column);
      const items = prefix ? await itemsFor(prefix) : [];
      // Once a name is typed in full, Enter is to send the message.
      return items.some(({ value }) => value === prefix) ? null : { items, prefix };
    },
    applyCompletion(lines, cursorLine, column, { value }, prefix) {
      // The list lags behind fast typing, and must not replace what it has not seen.
      if (wordBefore(lines, cursorLine, column) !== prefix) return { lines, cursorLine, cursorCol: column };
      const line = lines[cursorLine] ?? "";
      const start = `${line.slice(0, column - prefix.length)}${value} `;
      return { lines: lines.with(cursorLine, start + line.slice(column)), cursorLine, cursorCol: start.length };
    },
  };
}

/** The name comes first, and a path that does not fit loses its start, because its end tells it from others. */
function labelOf(path: string, width: number): string {
  if (!path.includes("/")) return path;
  const name = `${basename(path)}  `;
  const room = width - name.length;
  return path.length <= room ? name + path : `${name}…${tail(`${dirname(path)}/`, Math.max(1, room - 1))}`;
}

function wordBefore(lines: string[], row: number, column: number): string {
  const before = (lines[row] ?? "").slice(0, column);
  return (row === 0 && /^\/\S*$/.test(before) ? before : /(?<!\S)@\S*$/.exec(before)?.[0]) ?? "";
}
