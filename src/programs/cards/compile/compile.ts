import { posix } from "node:path";
import { Failure } from "../../../lib/failure.ts";
import type { Path } from "../../../lib/reading/spelling.ts";
import { valueMeter } from "./bounds.ts";
import { checkAllowance, type Extent, measure } from "./checks/extent.ts";
import { Names } from "./checks/names.ts";
import { checkStructure } from "./checks/structure.ts";
import type { Setting } from "./draft.ts";
import { hasReference } from "./expressions/templates.ts";
import type { Card, Compiled, Limits } from "./graph.ts";
import { planOf } from "./plan.ts";
import { readSheet, type Sheet } from "./reading/dialects.ts";
import { Findings, type Problem, type Report } from "./reading/problems.ts";
import { readSource } from "./reading/source.ts";
import { budgetOf, inputsOf, limitsOf, meetingRulesOf, qualityOf } from "./settings.ts";

export type { Problem };

export interface CardContext {
  /** `ref` is a normalised path within the cards folder. A Failure that it throws is reported at the reference. */
  read(ref: string): string | undefined;
  /** This card's own path within the cards folder. */
  path?: string;
  /** Of the agents. */
  capabilities: readonly string[];
  /** From plugins. */
  stepTypes: readonly string[];
  limits: Limits;
}

export interface Validation {
  /** Only when there are no errors. */
  compiled?: Compiled;
  errors: Problem[];
  warnings: Problem[];
}

export const EXTENSIONS = [".yaml", ".yml", ".json"];

/** The files that could hold the card at `path`, with the extension that it was given first. */
export function spellingsOf(path: string): string[] {
  const written = posix.extname(path);
  if (!EXTENSIONS.includes(written.toLowerCase())) return EXTENSIONS.map((extension) => path + extension);
  return [...new Set([path, ...EXTENSIONS.map((extension) => path.slice(0, -written.length) + extension)])];
}

/** Validates a card in any dialect, with every card that it refers to, and reports all that is wrong at once. */
export function compileCard(source: string | object, context: CardContext): Validation {
  const compilation = new Compilation(context);
  const compiled = compilation.findings.within(context.path, () => compilation.whole(source));
  const inOrder = (problems: Problem[]): Problem[] =>
    [...new Set(problems.map(({ file }) => file))].flatMap((file) =>
      problems.filter((it) => it.file === file).sort((a, b) => a.line - b.line),
    );
  const errors = inOrder(compilation.findings.errors);
  const warnings = inOrder(compilation.findings.warnings);
  if (!compiled || errors.length > 0) return { errors, warnings };
  // A session stores it as JSON, so this is exactly what a resumed process will see.
  return { compiled: JSON.parse(JSON.stringify(compiled)), errors, warnings };
}

interface Unit {
  card: Card;
  extent: Extent;
}

class Compilation {
  readonly findings = new Findings();
  /** Each is compiled once, however many steps refer to it. */
  readonly references = new Map<string, Unit | undefined>();
  readonly #context: CardContext;
  #rootContext: string[] | undefined;

  constructor(context: CardContext) {
    this.#context = context;
  }

  whole(source: string | object): object | undefined {
    const card = this.compile(source, this.#context.path, [])?.card;
    const references = Object.fromEntries([...this.references].map(([ref, unit]) => [ref, unit?.card]));
    // Every step gets its own copy of the card's handlers and quality loop.
    return card && valueMeter("With its shared settings written out, the card").take({ card, references });
  }

  /** `referrers` are the cards that led to this one, from the root down. */
  compile(source: string | object, path: string | undefined, referrers: (string | undefined)[]): Unit | undefined {
    const read = readSource(source, path, this.#context.limits.maxTotalSteps, this.findings);
    const sheet = read && readSheet(read.data, read.report);
    if (!sheet) return undefined;
    const { spec, at, report } = sheet;
    if (referrers.length === 0 && spec.root_context) this.#rootContext = Object.keys(spec.root_context);

    const budget = budgetOf(sheet);
    const setting = this.#settingOf(sheet, budget.maxIterations, [...referrers, path]);
    const plan = planOf(spec, at, setting);
    const card: Card = {
      name: sheet.name ?? (path === undefined ? "card" : posix.parse(path).name),
      description: sheet.description,
      inputs: inputsOf(sheet),
      rootContext: spec.root_context ?? {},
      budget,
      limits: limitsOf(sheet, this.#context.limits),
      meetings: meetingRulesOf(sheet),
      graph: plan.graph,
    };

    checkStructure(plan, setting);
    new Names(plan, {
      inputs: card.inputs,
      declaredByReading: sheet.dialect === "1.0" ? card.inputs : undefined,
      rootContext: this.#rootContext,
      inLoop: false,
      report,
      meter: this.findings.meter,
    }).check([
      [{ value: card.rootContext, at: [...at, "root_context"], as: "context" }, "start"],
      ...plan.messages.map((use): [typeof use, "any"] => [use, "any"]),
    ]);
    const limits = { ...this.#context.limits, ...card.limits };
    const extent = measure(plan, limits, (ref) => this.references.get(ref)?.extent, report);
    checkAllowance(extent, budget, [...at, spec.budget ? "budget" : "limits"], report);
    return { card, extent };
  }

  #settingOf(sheet: Sheet, maxIterations: number, chain: (string | undefined)[]): Setting {
    const { dialect, report, hasUnknownKeys, spec } = sheet;
    const setting: Setting = {
      dialect,
      report,
      meter: this.findings.meter,
      hasUnknownKeys,
      capabilities: this.#context.capabilities,
      stepTypes: this.#context.stepTypes,
      maxIterations,
      quality: undefined,
      refer: (ref, at) => this.#refer(ref, at, chain, report) ?? "",
      referenced: (key) => this.references.get(key)?.card,
    };
    return { ...setting, quality: spec.quality && qualityOf(spec.quality, [...sheet.at, "quality"], setting) };
  }

  #refer(ref: string, at: Path, chain: (string | undefined)[], report: Report): string | undefined {
    const found = this.#find(ref, chain.at(-1), at, report);
    if (!found) return undefined;
    const { path, text } = found;
    const { maxDepth } = this.#context.limits;
    if (chain.includes(path)) {
      const cycle = [...chain.slice(chain.indexOf(path)), path].join(" → ");
      report("reference_cycle", at, `A card cannot run itself: ${cycle}. Use a loop instead.`);
    } else if (chain.length > maxDepth) {
      report("over_limit", at, `\`${ref}\` is over ${maxDepth} levels down. Use fewer levels, or raise the limit.`);
    } else if (text !== undefined) this.references.set(path, this.compile(text, path, chain));
    return path;
  }

  /** Looks beside the referring card, then from the folder's root. There is no `text` for a card already compiled. */
  #find(ref: string, from: string | undefined, at: Path, report: Report): { path: string; text?: string } | undefined {
    const written = ref.replaceAll("\\", "/");
    const places = [posix.join(posix.dirname(from ?? "."), written), posix.normalize(written)];
    const inside = places.filter((place) => place.split("/")[0] !== "..");
    if (inside.length === 0 || /^(\/|~|[a-z][a-z+]*:)|\0/i.test(written)) {
      const cure = "Put the card there, and give its relative path.";
      report("path_escape", at, `\`${ref}\` is outside the cards folder. ${cure}`);
      return undefined;
    }
    try {
      for (const path of inside.flatMap(spellingsOf)) {
        if (this.references.has(path) || path === this.#context.path) return { path };
        const text = this.#context.read(path);
        if (text !== undefined) return { path, text };
      }
      const cure = hasReference(ref) ? "A `ref` is a fixed path; choose with a condition" : "Check the path";
      report("unknown_card", at, `There is no card \`${ref}\` beside this one or in the cards folder. ${cure}.`);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      report(error.code === "path_escape" ? "path_escape" : "unknown_card", at, error.message);
    }
    return undefined;
  }
}
