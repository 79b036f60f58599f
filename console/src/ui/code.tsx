import { signal } from "@preact/signals";
import { Fragment, type VNode } from "preact";
import type { Token, tokenise } from "./grammars.ts";

/** Some grammars take quadratic time, and a minified file would freeze the page. */
const MAX_HIGHLIGHTED_CHARS = 40_000;

const tokeniser = signal<typeof tokenise>();

/** Nothing until the grammars have loaded; a component that asked is then rendered again. */
export function highlight(text: string, language: string): Token[][] | undefined {
  if (!tokeniser.peek()) loadGrammars().catch(() => {});
  return text.length > MAX_HIGHLIGHTED_CHARS ? undefined : tokeniser.value?.(text, language);
}

async function loadGrammars(): Promise<void> {
  tokeniser.value = (await import("./grammars.ts")).tokenise;
}

/** Grammars go by the extension, or by the whole name for such files as a Makefile. */
export function languageOf(path: string): string {
  return path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
}

export function spansOf(line: Token[]): (VNode | string)[] {
  return line.map(({ text, scope }) => (scope ? <span class={scope}>{text}</span> : text));
}

export function Code({ text, language }: { text: string; language?: string }): VNode {
  const lines = language ? highlight(text, language) : undefined;
  return (
    <pre class="code">
      {lines?.map((line, index) => (
        <Fragment key={index}>
          {index > 0 && "\n"}
          {spansOf(line)}
        </Fragment>
      )) ?? text}
    </pre>
  );
}
