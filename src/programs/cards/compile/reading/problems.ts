import { distance } from "fastest-levenshtein";
import { Failure } from "../../../../lib/failure.ts";
import type { Path } from "../../../../lib/reading/spelling.ts";
import { Meter } from "../bounds.ts";
import { FORBIDDEN_NAMES, isName } from "../expressions/paths.ts";

export type Level = "syntax" | "semantics" | "security" | "feasibility";

export interface Problem {
  code: string;
  /** The cause and the cure. */
  message: string;
  line: number;
  file?: string;
  level: Level;
}

export const ERRORS = {
  bad_yaml: "syntax",
  bad_key: "syntax",
  bad_value: "syntax",
  missing_field: "syntax",
  unknown_type: "syntax",
  bad_reference: "syntax",
  bad_condition: "syntax",
  bad_name: "semantics",
  duplicate_id: "semantics",
  unknown_step: "semantics",
  dependency_cycle: "semantics",
  unknown_name: "semantics",
  read_before_write: "semantics",
  parallel_write: "semantics",
  read_only: "semantics",
  unknown_card: "semantics",
  reference_cycle: "semantics",
  missing_input: "semantics",
  unknown_input: "semantics",
  bad_input: "semantics",
  unknown_output: "semantics",
  too_large: "security",
  path_escape: "security",
  forbidden_action: "security",
  forbidden_name: "security",
  command_reference: "security",
  endless_loop: "security",
  over_limit: "security",
} as const satisfies Record<string, Level>;

export const WARNINGS = {
  unknown_key: "syntax",
  ignored_setting: "syntax",
  unclosed_reference: "syntax",
  unreachable_step: "semantics",
  maybe_unwritten: "semantics",
  needs_root_context: "semantics",
  no_agent: "feasibility",
  small_budget: "feasibility",
  past_deadline: "feasibility",
} as const satisfies Record<string, Level>;

export type Code = keyof typeof ERRORS | keyof typeof WARNINGS;

/** `quote` is the text at fault, which finds the line within a value of many lines. */
export type Report = (code: Code, at: Path, message: string, quote?: string) => void;

/** Of each of errors and warnings. Nobody reads further, and finding lines and suggestions takes time. */
const MAX_PROBLEMS = 200;
/** Of wording a problem and of finding a suggestion for it, in a meter's units. */
const ERROR_COST = 60_000;
const WARNING_COST = 4_000;
const MAX_NAMES_COMPARED = 1_000;
const MAX_NAME_COMPARED = 64;
const MAX_NAMES_LISTED = 8;
const LEVELS: Record<Code, Level> = { ...ERRORS, ...WARNINGS };

/** What is wrong with a card and with the cards that it refers to. */
export class Findings {
  readonly errors: Problem[] = [];
  readonly warnings: Problem[] = [];
  /** All the checks draw on it, and it stops them when it is spent. */
  readonly meter = new Meter(() => "The card takes too much work to check. Move parts of it to cards of their own.");
  readonly #seen = new Set<string>();

  add(code: Code, message: string, file: string | undefined, findLine: () => number): void {
    const list = code in ERRORS ? this.errors : this.warnings;
    this.meter.spend(message.length + (list === this.errors ? ERROR_COST : WARNING_COST));
    // With this many errors, the checks stop.
    if (this.errors.length >= MAX_PROBLEMS) this.meter.spend(Infinity);
    if (list.length >= MAX_PROBLEMS) return;
    const problem = { code, message, line: findLine(), ...(file !== undefined && { file }), level: LEVELS[code] };
    const key = JSON.stringify(problem);
    if (!this.#seen.has(key)) list.push(problem);
    this.#seen.add(key);
  }

  /** The result of `check`, unless a limit stops it. That is an error of its own only if no other was found. */
  within<T>(file: string | undefined, check: () => T): T | undefined {
    try {
      return check();
    } catch (error) {
      if (!(error instanceof Failure && error.code === "limit_exceeded")) throw error;
      const problem = { code: "too_large", message: error.message, line: 1, level: LEVELS.too_large };
      if (this.errors.length === 0) this.errors.push({ ...problem, ...(file !== undefined && { file }) });
      return undefined;
    }
  }
}

export function formatProblem({ file, line, code, message }: Problem): string {
  return `${file ?? "card"}:${line}: ${code}: ${message}`;
}

/** The known name that `written` is probably a slip for. */
export function meant(written: string, known: readonly string[]): string | undefined {
  if (written.length > MAX_NAME_COMPARED) return undefined;
  let best: string | undefined;
  let least = written.length > 3 ? 3 : 2;
  for (const name of known.slice(0, MAX_NAMES_COMPARED)) {
    if (Math.abs(name.length - written.length) >= least) continue;
    const apart = distance(written.toLowerCase(), name.toLowerCase());
    if (apart < least) [best, least] = [name, apart];
  }
  return best;
}

/** The end of a message about an unknown name: a guess, else the choices if they are few, else `cure`. */
export function suggest(written: string, known: readonly string[], cure: string): string {
  const guess = meant(written, known);
  if (guess !== undefined) return `did you mean \`${guess}\`?`;
  return known.length > 0 && known.length <= MAX_NAMES_LISTED ? `${cure}, or use one of ${listed(known)}.` : `${cure}.`;
}

export function listed(names: readonly string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}

/** For a name that references will use. */
export function checkName(name: string, at: Path, report: Report): void {
  if (FORBIDDEN_NAMES.has(name)) report("forbidden_name", at, `\`${name}\` cannot be a name. Choose another.`);
  else if (!isName(name)) report("bad_name", at, `\`${name}\` cannot be a name. Use letters, digits, _ and -.`);
}
