// Web pages, chats and word processors put characters into text that look like those that a keyboard types.

/** Joiners are left alone beside other scripts and emoji, where they are a part of the spelling. */
const INVISIBLE = /(?!\p{Join_Control}|\p{Variation_Selector})\p{DI}|(?<![^\p{ASCII}\p{DI}\p{P}\p{Z}])\p{DI}/gu;
const LOOKALIKE = /(?!\p{ASCII})[\p{DI}\p{Z}\p{Pd}\p{Quotation_Mark}\u2212\uff01-\uff5e]/u;

const NAMES: [RegExp, string][] = [
  [/\u00a0|\u202f/, "a no-break space"],
  [/\p{Z}/u, "a special space"],
  [/\p{DI}/u, "an invisible character"],
  [/\u2013/, "an en dash"],
  [/\u2014/, "an em dash"],
  [/[\p{Pd}\u2212]/u, "a special dash"],
  [/\p{Quotation_Mark}/u, "a curly quote"],
];

export function visible(text: string): string {
  return text.replace(INVISIBLE, "");
}

/** `text` as it would have been typed. */
export function retyped(text: string): string {
  return visible(text)
    .normalize("NFKC")
    .replace(/\p{Z}/gu, " ")
    .replace(/[\p{Pd}\u2212]/gu, "-")
    .replace(/[‘’‚‛‹›]/g, "'")
    .replace(/[“”„‟«»]/g, '"');
}

/** For names and choices, of which a quote is never a part. */
export function retypedName(text: string): string {
  return retyped(text).replace(/["'`]/g, "").trim();
}

/** Names the first character of `text` that `among` matches, as in "a no-break space (U+00A0)". */
export function oddCharacterIn(text: string, among: RegExp = LOOKALIKE): string | undefined {
  const [character] = among.exec(text) ?? [];
  if (character === undefined) return undefined;
  const name = NAMES.find(([pattern]) => pattern.test(character))?.[1] ?? `the character ${character}`;
  return `${name} (U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")})`;
}
