import { inert } from "../../../lib/showing/inert.ts";
import { closingFence } from "../../../lib/showing/markdown.ts";
import { nameOf } from "./account.ts";
import { type Fact, tasksIn } from "./facts.ts";

/** How a model names a task, for Baton to fill in. */
const PLACEHOLDER = /\{#(\d+)\}/g;
const LIST_NUMBER = /^ *\d{1,2}[.)] /gm;
/** A quotation would pass for the account, HTML could hide it, and an image is fetched unasked. */
const MARKUP = /^( {0,3})(>)|<(?=[a-z!/?])|!(?=\[)/gim;

export function figuresIn(text: string): string[] {
  return (text.match(/\p{N}+/gu) ?? []).map((figure) => figure.replace(/^0+(?=.)/, ""));
}

/** Whether the words have a count, a date or an id of the model's own: one that is in neither the message nor an MCP tool's output. */
export function hasOwnFigures(words: string, message: string, facts: readonly Fact[]): boolean {
  const sources = [message, ...facts.flatMap((fact) => (fact.kind === "output" ? fact.output : []))];
  const given = new Set(sources.flatMap(figuresIn));
  return figuresIn(words.replace(PLACEHOLDER, "").replace(LIST_NUMBER, "")).some((figure) => !given.has(figure));
}

/** A model's words with their tasks filled in. Undefined if they name one that this turn has not read or changed. */
export function filledIn(words: string, facts: readonly Fact[]): string | undefined {
  const names = new Map(facts.flatMap(tasksIn).map((task) => [String(task.id), nameOf(task)]));
  if ([...words.matchAll(PLACEHOLDER)].some(([, id = ""]) => !names.has(id))) return undefined;
  return inert(words.replace(/\r\n?/g, "\n"))
    .replace(MARKUP, (mark, indent = "", quote = mark) => `${indent}\\${quote}`)
    .replace(PLACEHOLDER, (_, id: string) => names.get(id) ?? "");
}

/** The only form in which a model's words reach a user: followed by Baton's account, as a quotation. */
export function beside(words: string, account: string): string {
  const quoted = account.split(/\r\n?|\n/).map((line) => `> ${line}`.trimEnd());
  return `${words}${closingFence(words)}\n\n${quoted.join("\n")}`;
}
