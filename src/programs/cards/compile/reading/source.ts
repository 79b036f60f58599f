import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  visit,
  type YAMLMap,
  YAMLParseError,
} from "yaml";
import { messageOf } from "../../../../lib/failure.ts";
import { fold, type Path } from "../../../../lib/reading/spelling.ts";
import { MAX_INPUTS } from "../expressions/inputs.ts";
import { FORBIDDEN_NAMES } from "../expressions/paths.ts";
import { referenceLength } from "../expressions/templates.ts";
import { INPUT_KEYS } from "./dialects.ts";
import type { Code, Findings, Report } from "./problems.ts";
import { MAX_NESTING, parseYaml } from "./yaml.ts";

const MAX_CHARACTERS = 512 * 1024;
/** These three are counted with every alias written out. */
const MAX_VALUES = 50_000;
const MAX_EXPANDED_CHARACTERS = 2 * MAX_CHARACTERS;
const MAX_REFERENCE_CHARACTERS = 100_000;
/** YAML's own limit for a plain key. */
const MAX_KEY_LENGTH = 1_024;
const MAX_ALIASES = 1_000;

const TOO_MUCH = "The card holds too much, with its aliases written out. Split it.";

/** Causes of a syntax error that are hard to see, and that the parser's own message does not name. */
const LOOKALIKES = [
  { pattern: /^ *\t/m, message: "This line is indented with a tab. Use spaces." },
  { pattern: /(^ *|[:-])\u00a0/m, message: "This line has a no-break space. Type an ordinary space." },
  { pattern: /^ *\/\//m, message: "A comment begins with `#`, not with `//`." },
];

/** The data of a card, known to be small enough to walk, and a way to report problems at their lines. */
export function readSource(
  source: string | object,
  file: string | undefined,
  maxSteps: number,
  findings: Findings,
): { data: unknown; report: Report } | undefined {
  const refuse = (code: Code, line: number, message: string): void => findings.add(code, message, file, () => line);
  const parsed = typeof source === "string" ? parseText(source, refuse) : { data: source, lineOf: () => 1 };
  if (!parsed) return undefined;
  const report: Report = (code, at, message, quote) =>
    findings.add(code, message, file, () => parsed.lineOf(at, quote));
  return isTame(parsed.data, maxSteps, report) ? { data: parsed.data, report } : undefined;
}

function parseText(
  source: string,
  refuse: (code: Code, line: number, message: string) => void,
): { data: unknown; lineOf(at: Path, quote?: string): number } | undefined {
  if (source.length > MAX_CHARACTERS) {
    refuse("too_large", 1, `The card is over ${MAX_CHARACTERS} characters. Move parts of it to cards of their own.`);
    return undefined;
  }
  const text = unfenced(source.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  try {
    const document = parseYaml(text, lineCounter);
    const errors = document instanceof YAMLParseError ? [document] : document.errors;
    const flaws: Flaw[] = errors.map(({ code, pos, message }) =>
      code === "RESOURCE_EXHAUSTION"
        ? { code: "too_large", offset: pos[0], message: `${message}.` }
        : { code: "bad_yaml", offset: pos[0], message: `${message}. Check the indentation and the quotes.` },
    );
    const lookalike = LOOKALIKES.find(({ pattern }) => flaws.length > 0 && pattern.test(text));
    if (lookalike) refuse("bad_yaml", lineAt(text.search(lookalike.pattern)), lookalike.message);
    const all = flaws.length > 0 || document instanceof YAMLParseError ? flaws : flawsOf(document);
    for (const { code, offset, message } of all) refuse(code, lineAt(offset), message);
    if (all.length > 0 || document instanceof YAMLParseError) return undefined;
    const data: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    return { data, lineOf: (at, quote) => lineAt(offsetOf(document, text, at, quote)) };
  } catch (error) {
    const isBomb = error instanceof RangeError || /excessive alias/i.test(messageOf(error));
    if (isBomb) refuse("too_large", 1, "The card nests or repeats too much. Use fewer levels and aliases.");
    else refuse("bad_yaml", 1, `${messageOf(error)}.`);
    return undefined;
  }
}

/** A card that is copied from a chat comes in a Markdown fence. Its lines keep their numbers. */
function unfenced(text: string): string {
  const trimmed = text.trimEnd();
  return /^\s*```/.test(trimmed) && trimmed.endsWith("\n```") ? trimmed.slice(0, -3).replace(/```.*/, "") : text;
}

interface Flaw {
  code: Code;
  offset: number;
  message: string;
}

function flawsOf(document: Document): Flaw[] {
  const flaws: Flaw[] = [];
  const anchors = new Map<string, Node>();
  const aliases: { offset: number; length: number }[] = [];
  let repeated = 0;
  const tooLarge = (node: Node, message: string): symbol => {
    flaws.push({ code: "too_large", offset: startOf(node) ?? 0, message });
    return visit.BREAK;
  };
  visit(document, {
    Node(_, node) {
      if (node.anchor && anchors.set(node.anchor, node).size > MAX_ALIASES)
        return tooLarge(node, `Use at most ${MAX_ALIASES} anchors.`);
      if (isMap(node)) flaws.push(...flawsOfKeys(node));
      if (!isAlias(node)) return undefined;
      // A merge copies what it names, so its length is found before any is made.
      const [start = 0, end = 0] = anchors.get(node.source)?.range ?? [];
      const within = aliases.filter(({ offset }) => offset >= start && offset < end);
      const length = within.reduce((sum, alias) => sum + alias.length, end - start);
      repeated += length;
      if (repeated > MAX_EXPANDED_CHARACTERS) return tooLarge(node, TOO_MUCH);
      const isOver = aliases.push({ offset: startOf(node) ?? 0, length }) > MAX_ALIASES;
      return isOver ? tooLarge(node, `Use at most ${MAX_ALIASES} aliases.`) : undefined;
    },
  });
  return flaws;
}

function flawsOfKeys({ items }: YAMLMap): Flaw[] {
  const seen = new Set<unknown>();
  return items.flatMap(({ key }): Flaw[] => {
    const offset = startOf(key) ?? 0;
    if (isCollection(key)) {
      const message = "YAML takes a value that starts with `{{` for a map. Put it in quotes.";
      return [{ code: "bad_yaml", offset, message }];
    }
    const isRepeated = isScalar(key) && seen.size === seen.add(key.value).size;
    return isRepeated
      ? [{ code: "bad_key", offset, message: `\`${String(key.value)}\` is given twice. Remove one.` }]
      : [];
  });
}

/** Where `at` is in the text, or the nearest thing around it that is there. */
function offsetOf(document: Document, text: string, at: Path, quote?: string): number {
  let node: unknown = document.contents;
  let offset = startOf(node) ?? 0;
  for (const key of at) {
    if (isMap(node)) {
      const pair = pairIn(node, String(key));
      // One item may stand for a list of one.
      if (!pair && key === 0) continue;
      if (!pair) break;
      offset = startOf(pair.key) ?? offset;
      node = pair.value;
    } else if (isSeq(node)) {
      node = node.items[Number(key)];
      offset = startOf(node) ?? offset;
    }
  }
  if (!quote || !isScalar(node) || !node.range) return offset;
  const within = text.slice(node.range[0], node.range[1]).indexOf(quote);
  return within < 0 ? offset : node.range[0] + within;
}

const pairsByMap = new WeakMap<YAMLMap, Record<"exact" | "folded", Map<string, Pair>>>();

function pairIn(map: YAMLMap, key: string): Pair | undefined {
  const index = (spell: (key: string) => string): Map<string, Pair> =>
    new Map(map.items.toReversed().map((pair) => [spell(String(pair.key)), pair]));
  const pairs = pairsByMap.get(map) ?? { exact: index(String), folded: index(fold) };
  pairsByMap.set(map, pairs);
  return pairs.exact.get(key) ?? pairs.folded.get(fold(key));
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}

/** Gives up at the first limit, so a bomb costs no more than a card of the largest size. */
function isTame(data: unknown, maxSteps: number, report: Report): boolean {
  const count = { values: 0, characters: 0, steps: 0, references: 0 };
  let hasForbiddenKey = false;
  const refuse: (...problem: Parameters<Report>) => false = (...problem) => {
    report(...problem);
    return false;
  };
  const walk = (value: unknown, at: Path): boolean => {
    const key = String(at.at(-1));
    count.characters += key.length + (typeof value === "string" ? value.length : 0);
    if (++count.values > MAX_VALUES || count.characters > MAX_EXPANDED_CHARACTERS) {
      return refuse("too_large", at, TOO_MUCH);
    }
    if (key.length > MAX_KEY_LENGTH)
      return refuse("too_large", at.slice(0, -1), `A key is over ${MAX_KEY_LENGTH} characters. Shorten it.`);
    if (typeof value === "string") count.references += referenceLength(value);
    if (count.references > MAX_REFERENCE_CHARACTERS)
      return refuse(
        "too_large",
        at,
        `The card's references have over ${MAX_REFERENCE_CHARACTERS} characters. Split it.`,
      );
    if (at.length > MAX_NESTING) return refuse("too_large", at, `Nest values at most ${MAX_NESTING} levels deep.`);
    if (FORBIDDEN_NAMES.has(key)) {
      hasForbiddenKey = true;
      report("forbidden_name", at, `\`${key}\` cannot be a name. Choose another.`);
    }
    if (Array.isArray(value)) {
      if (key.toLowerCase() === "steps") count.steps += value.length;
      if (count.steps > maxSteps) return refuse("over_limit", at, `The card has over ${maxSteps} steps. Remove some.`);
      return value.every((item, index) => walk(item, [...at, index]));
    }
    if (typeof value !== "object" || value === null) return true;
    const names = Object.keys(value);
    if (names.length > MAX_INPUTS && INPUT_KEYS.some((it) => it === fold(key)))
      return refuse("too_large", at, `There are over ${MAX_INPUTS} inputs. Gather them in a map.`);
    return names.every((name) => walk(Reflect.get(value, name), [...at, name]));
  };
  return walk(data, []) && !hasForbiddenKey;
}
