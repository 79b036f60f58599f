import { type Fact, tasksIn } from "./facts.ts";
import {
  CLAIMS,
  COUNTED,
  MARKED_ID,
  MENTIONS_TASKS,
  PERSONAL,
  POSSESSION,
  SAYS_DONE,
  STATUS_CLAIMS,
  spelledCounts,
} from "./lexicon.ts";
import type { Task } from "./tasks.ts";

/** Stands where a reply named a task, or a date, of the result. */
const KNOWN = "\ufffc";
/** Stands where it named an id that the result lacks: a figure that equals no count. */
const UNKNOWN = "½";
const LIST_ITEM = /^ *(?:[-•+]|\d{1,3}[.)]) (.*)$/gm;

/**
 * Whether a model's reply keeps to this turn's fact. It errs toward "no": a wrong "no" costs only the model's phrasing,
 * since the fact is then put plainly.
 */
export function isGrounded(reply: string, fact: Fact, message: string): boolean {
  const [text, asked] = [folded(reply), folded(message)];
  if (!/[\p{L}\p{N}]/u.test(text)) return false;
  switch (fact.kind) {
    case "listed":
    case "found":
      return keepsToList(withoutKnown(text, fact), fact.total, fact.tasks.length);
    case "created":
    case "updated":
      return keepsToChange(withoutKnown(text, fact), fact.kind, fact.task);
    case "output": {
      const known = digitsIn(folded(`${fact.output} ${message}`));
      return digitsIn(text.replace(LIST_ITEM, "$1")).every((number) => known.includes(number));
    }
    case "question":
      // It may repeat a number of the user's own, though not as a count.
      return (
        !COUNTED.test(text) &&
        statesNothing(text.replace(/\d+/g, (it) => (digitsIn(asked).includes(Number(it)) ? "" : it)))
      );
    case "knowledge":
      // Knowledge of the world has figures and past tenses in it, and there is no result to check those against.
      if (!MENTIONS_TASKS.test(`${asked} ${text}`) && !POSSESSION.test(text))
        return !/[#№]\d/.test(text) && !claimsOwnDeed(text);
      return statesNothing(text);
    default:
      return statesNothing(text);
  }
}

/** In lower case, with no Markdown emphasis or escapes. */
function folded(text: string): string {
  return text
    .toLowerCase()
    .replaceAll("ё", "е")
    .replace(/^( *)\* /gm, "$1- ")
    .replace(/[*_`\\]/g, "")
    .replace(/[^\S\n]+/g, " ")
    .normalize("NFC");
}

function digitsIn(text: string): number[] {
  return (text.match(/\p{N}+/gu) ?? []).map(Number);
}

function countsIn(text: string): number[] {
  return [...digitsIn(text.replace(LIST_ITEM, "$1")), ...spelledCounts(text)];
}

/** Takes out the titles, dates and ids that the result bears out, so that every figure left is a count or is false. */
function withoutKnown(text: string, fact: Fact): string {
  const tasks = tasksIn(fact);
  const dates = [...tasks.map(({ due_date }) => due_date), "due_by" in fact ? fact.due_by : null];
  const phrases = [...tasks.map(({ title }) => title), ...("query" in fact ? [fact.query] : [])]
    .map(folded)
    // A title such as "2" or "2 tasks" must not vouch for a count.
    .filter((title) => /\p{L}/u.test(title) && !COUNTED.test(title));
  const known = [...phrases, ...dates.flatMap((date) => (date ? spellingsOf(date) : []))].sort(
    (a, b) => b.length - a.length,
  );
  const whole = (phrase: string): RegExp =>
    new RegExp(`(?<![\\p{L}\\p{N}])${phrase.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}(?![\\p{L}\\p{N}])`, "gu");
  return known
    .reduce((rest, phrase) => rest.replace(whole(phrase), KNOWN), text)
    .replace(MARKED_ID, (_, id: string) => (tasks.some((task) => task.id === Number(id)) ? KNOWN : UNKNOWN));
}

function spellingsOf(date: string): string[] {
  const styles = [{ day: "numeric", month: "long" }, { dateStyle: "long" }] as const;
  const spelled = ["en-US", "en-GB", "ru"].flatMap((locale) =>
    styles.map((style) => new Date(date).toLocaleDateString(locale, { ...style, timeZone: "UTC" })),
  );
  return [date, ...spelled.map((it) => folded(it).replace(/ г\.$/, ""))];
}

/** It must give the true total, and may go on to say how many of a long list it shows. */
function keepsToList(text: string, total: number, shown: number): boolean {
  const counts = countsIn(text);
  const items = [...text.matchAll(LIST_ITEM)];
  return (
    counts.includes(total) &&
    counts.every((count) => count === total || (count === shown && counts[0] === total)) &&
    items.length <= shown &&
    items.every(([item]) => item.includes(KNOWN)) &&
    !Object.values(CLAIMS).some((claim) => claim.test(text))
  );
}

function keepsToChange(text: string, change: "created" | "updated", { status }: Task): boolean {
  const others = [...Object.entries(CLAIMS), ...Object.entries(STATUS_CLAIMS)].filter(
    ([kind]) => kind !== change && kind !== status,
  );
  return countsIn(text).length === 0 && !others.some(([, claim]) => claim.test(text));
}

function claimsDeed(text: string): boolean {
  return (
    SAYS_DONE.test(text) ||
    [...Object.values(CLAIMS), ...Object.values(STATUS_CLAIMS)].some((claim) => claim.test(text))
  );
}

function claimsOwnDeed(text: string): boolean {
  return text
    .split(/[.!?\n]+/)
    .some((sentence) => claimsDeed(sentence) && (PERSONAL.test(sentence) || SAYS_DONE.test(sentence)));
}

/** No figure, no list, no word of what the user has or of what was done. */
function statesNothing(text: string): boolean {
  const statements = text.replace(/(?<=^|[.!?\n])[^.!?\n]*\?/g, "");
  return (
    countsIn(text).length === 0 &&
    !claimsDeed(statements) &&
    !POSSESSION.test(statements) &&
    text.search(LIST_ITEM) === -1
  );
}
