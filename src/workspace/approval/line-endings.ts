/** `next` with the endings of `previous`: a line that was there keeps its own, and a new one gets the commonest. */
export function keepLineEndings(previous: Buffer, next: Buffer): Buffer {
  if (previous.includes(0) || next.includes(0) || !previous.includes("\n")) return next;
  if (!previous.includes("\r") && !next.includes("\r")) return next;

  const endings = new Map<string, string[]>();
  let crlfLead = 0;
  for (const [text, ending] of linesOf(previous).reverse()) {
    const seen = endings.get(text) ?? [];
    seen.push(ending);
    endings.set(text, seen);
    if (ending) crlfLead += ending === "\r\n" ? 1 : -1;
  }
  const usual = crlfLead > 0 ? "\r\n" : "\n";
  const lines = linesOf(next).map(([text, ending]) => text + (ending && (endings.get(text)?.pop() || usual)));
  return Buffer.from(lines.join(""), "latin1");
}

/** Latin-1 maps bytes to characters one to one, so any encoding survives. */
function linesOf(bytes: Buffer): [text: string, ending: string][] {
  return bytes
    .toString("latin1")
    .split(/(?<=\n)/)
    .map((line) => {
      const text = line.replace(/\r?\n$/, "");
      return [text, line.slice(text.length)];
    });
}
