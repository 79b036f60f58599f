const OPENING = /^\s*---[^\S\n]*\n/;
const CLOSING = /^---[^\S\n]*$/m;
/** The start of a line that limits an agent, which a description must never swallow. */
export const LIMIT_LINE = String.raw`[^\w\n]*(?:tools|disallowed|permission|hooks|readonly)\S*:`;
/** A description with no quotes: its line, then any examples up to the last one's end, then any indented lines. */
const BARE_DESCRIPTION = new RegExp(
  String.raw`^description:(?!.*(?:disallowedTools|permissionMode):)[ \t]+([^\s"'|>].*(?:(?:\n(?!${LIMIT_LINE}).*)+</example>.*)?(?:\n+(?!${LIMIT_LINE})[ \t]+\S.*)*)`,
  "im",
);

/** A Markdown file's front matter as YAML on the same lines, and the rest. Undefined if it has none; no `body` if that never ends. */
export function splitFrontMatter(written: string): { yaml: string; body?: string } | undefined {
  const text = written.replace(/\r\n?/g, "\n");
  const opening = OPENING.exec(text)?.[0];
  if (opening === undefined) return undefined;
  const rest = text.slice(opening.length);
  const closing = CLOSING.exec(rest);
  if (!closing) return { yaml: "" };
  const yaml = lineBreaksOf(opening) + asYaml(rest.slice(0, closing.index));
  return { yaml, body: rest.slice(closing.index + closing[0].length).trim() };
}

/** Claude Code writes descriptions full of colons, and takes `tools: *`. YAML allows neither without quotes. */
function asYaml(front: string): string {
  const quoted = (text: string): string => JSON.stringify(text.replace(/(\s|\\n)+/g, " ").trim());
  return front
    .replace(BARE_DESCRIPTION, (all, text: string) => `description: ${quoted(text)}${lineBreaksOf(all)}`)
    .replace(/^(tools:[ \t]+)\*[ \t]*$/im, '$1"*"');
}

/** Keeps the line numbers in messages true. */
function lineBreaksOf(text: string): string {
  return text.replace(/[^\n]/g, "");
}
