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

/** The first line of the patch that git writes for a file. */
export function patchHeader(path: string, oldPath = path): string {
  return `diff --git ${quoted(`a/${oldPath}`)} ${quoted(`b/${path}`)}`;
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
