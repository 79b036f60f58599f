/** Text in a block that nothing in the text can end. */
export function fenced(text: string, language = ""): string {
  const fence = "`".repeat(Math.max(3, longestBacktickRun(text) + 1));
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** Text in a code span that nothing in the text can end. */
export function code(text: string): string {
  const line = text.replace(/[\r\n]+/g, " ");
  const run = longestBacktickRun(line);
  const [quote, pad] = ["`".repeat(run + 1), run > 0 ? " " : ""];
  return `${quote}${pad}${line}${pad}${quote}`;
}

/** Text within a line, none of which is read as a link, an image, HTML or emphasis. */
export function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<>~&|]/g, "\\$&");
}

/** What closes the code block that `markdown` leaves open, or nothing. */
export function closingFence(markdown: string): string {
  let open = "";
  for (const [, fence = "", rest = ""] of markdown.matchAll(/^ {0,3}(`{3,}|~{3,})(.*)$/gm)) {
    if (!open) open = fence.startsWith("`") && rest.includes("`") ? "" : fence;
    else if (fence.startsWith(open) && !rest.trim()) open = "";
  }
  return open && `\n${open}`;
}

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
