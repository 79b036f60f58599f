import { z } from "zod";
import { Failure } from "../../../lib/failure.ts";
import { isObject } from "../../../lib/json.ts";
import { fenced } from "../../../lib/showing/markdown.ts";
import {
  findingLine,
  notice,
  type Opening,
  type Outcome,
  type Program,
  type Step,
  shownInputs,
  textOf,
} from "../../../sessions/index.ts";
import type { CompileApart } from "../apart.ts";
import { bindInputs } from "../compile/expressions/inputs.ts";
import type { Compiled } from "../compile/graph.ts";
import type { Values } from "../plugin.ts";
import { Orchestrator } from "./engine.ts";
import { isRetry } from "./retry.ts";
import { heard, revise, wantsRevision } from "./revision.ts";
import { openFindingsIn } from "./steps/findings.ts";
import { changedNothing } from "./steps/unchanged.ts";
import { type CardBrief, cardData, History } from "./tree/history.ts";
import { progressOf } from "./tree/progress.ts";
import { canReopen, type Tree, type Verdict } from "./tree/tree.ts";
import { asText, type Engine, faultOf } from "./visit.ts";

const anyMap = z.record(z.string(), z.unknown());
const fieldsSchema = z.object({ input: anyMap.optional(), card: z.union([z.string(), anyMap]).optional() });

type Prepare = NonNullable<Program["prepare"]>;

/** The inputs with which a finished card runs again, when the user sends it a new message. */
export type Again = (message: string, before: Values, result: unknown) => Values;

/** A program that runs this card, such as `card/<name>`. */
export function cardProgram(compiled: Compiled, engine: Engine, again?: Again): Program & { prepare: Prepare } {
  return {
    models: [],
    prepare: (opening) => prepare(compiled, opening),
    step: (step) => takeStep(engine, step, again),
  };
}

/** The program `card`, which runs the card in its first request. */
export function inlineCardProgram(compile: CompileApart, engine: Engine): Program {
  return {
    models: [],
    async prepare(opening) {
      const { card } = fieldsSchema.parse(opening.fields);
      if (card === undefined)
        throw new Failure("invalid_request", "The model `card` needs the card itself in `card`.", { param: "card" });
      const { compiled, errors } = await compile(card, opening.owner);
      if (compiled) return prepare(compiled, opening);
      const list = errors.map(({ line, message }) => `line ${line}: ${message}`).join("\n");
      throw new Failure("invalid_card", `The card is not valid.\n${list}`, { param: "card", errors });
    },
    step: (step) => takeStep(engine, step),
  };
}

function prepare(compiled: Compiled, { fields, message, conversational, unpriced }: Opening): ReturnType<Prepare> {
  const { input = {} } = fieldsSchema.parse(fields);
  const { inputs, budget } = compiled.card;
  const [only, ...more] = bindInputs(inputs, input).missing;
  const given = only !== undefined && more.length === 0 && message ? { ...input, [only]: message } : input;
  const { values, missing, problems } = bindInputs(inputs, given);
  const wrong = [...problems, ...(conversational ? [] : missing.map((name) => `The input \`${name}\` is missing.`))];
  if (wrong.length > 0)
    throw new Failure("invalid_request", `${wrong.join(" ")} Give the card's inputs in \`input\`.`, { param: "input" });

  const card: CardBrief = { compiled, input: values, missing };
  const blind = budget.max_cost_usd !== undefined && unpriced;
  const entries = blind
    ? [notice("model_has_no_price", "The card's cost cap cannot be kept, because the model has no price.")]
    : [];
  const strays = Object.keys(input).filter((name) => !Object.hasOwn(inputs, name));
  if (strays.length > 0) {
    const declared = Object.keys(inputs).join(", ") || "none";
    entries.push(notice("unknown_input", `The card has no input ${strays.join(", ")}. Its inputs: ${declared}.`));
  }
  return { brief: cardData.write(card), title: compiled.card.name, inputs: values, entries };
}

async function takeStep(engine: Engine, step: Step, again?: Again): Promise<Outcome> {
  const brief = cardData.read(step.brief);
  if (!brief) return failed("invalid_request", "A card can only be a session's own program.");
  const history = History.of(step.entries, brief);
  const { tree } = history;
  const over = step.turn > tree.turn;
  const anew = over && !isRetry(step) && !wantsRevision(step) ? again : undefined;
  const ended = over && !anew ? tree.root : undefined;
  if (ended?.verdict && !canReopen(ended)) return afterwards(ended.verdict, tree, engine, step);

  const orchestrator = new Orchestrator(engine, step, history);
  if (ended) orchestrator.reopen(ended);
  else if (anew || !tree.root) {
    const input = anew ? anew(...lastExchange(tree, brief, step)) : askForInputs(brief, step);
    if (!input) return { kind: "wait" };
    const error = await orchestrator.start(input).catch(faultOf);
    if (error) return { kind: "fail", error };
  }
  const known = step.entries.length;
  const workIsDue = await orchestrator.advance();
  step.summarise(progressOf(tree, step.entries.slice(known)));
  if (!tree.root?.verdict) return { kind: workIsDue ? "yield" : "wait" };
  const outcome = accounted(outcomeOf(tree.root.verdict), tree, step);
  const isIdle = outcome.kind === "done" && changedNothing(step);
  return isIdle ? { ...outcome, say: `${outcome.say}\n\n**No file was changed.**` } : outcome;
}

function lastExchange({ root }: Tree, { input }: CardBrief, step: Step): Parameters<Again> {
  const message = heard(step)
    .map(({ content }) => textOf(content))
    .join("\n\n");
  return [message, root?.input ?? input, root?.verdict?.status === "success" ? root.verdict.result : null];
}

/** In a chat, the inputs that are missing become questions, each put again until its answer fits. */
function askForInputs({ compiled: { card }, input, missing }: CardBrief, step: Step): Values | undefined {
  const given = { ...input };
  for (const [name, wanted] of Object.entries(card.inputs).filter(([name]) => missing.includes(name))) {
    const question =
      `What is \`${name}\`? ${wanted.description ?? ""}${wanted.enum ? ` One of: ${wanted.enum.join(", ")}.` : ""}`.trim();
    for (let [round, problem] = [0, ""]; round === 0 || problem; round++) {
      const answer = step.ask(`input.${name}.${round}`, { kind: "question", prompt: `${problem} ${question}`.trim() });
      if (!answer) return undefined;
      const { values, problems } = bindInputs({ [name]: wanted }, { [name]: answer.text ?? "" });
      given[name] = values[name];
      problem = problems.join(" ");
    }
  }
  if (missing.length > 0) step.record(shownInputs(given), "inputs");
  return given;
}

async function afterwards(verdict: Verdict, tree: Tree, engine: Engine, step: Step): Promise<Outcome> {
  if (verdict.status !== "success") return outcomeOf(verdict);
  if (wantsRevision(step)) return accounted(await revise(engine, step, tree, verdict.result), tree, step);
  const say = "This card has finished. Start a new session to run it again.";
  return accounted({ kind: "done", result: verdict.result, say }, tree, step);
}

/** Adds what a review and its commit message need to know, and tells the user of findings that nobody has fixed. */
function accounted(outcome: Outcome, { compiled, root }: Tree, step: Step): Outcome {
  if (outcome.kind !== "done") return outcome;
  const findings = openFindingsIn(step);
  const task = `${compiled.card.name}, with these inputs:\n${asText(root?.input)}`;
  const lines = (outdated?: true): string[] => findings.filter((it) => it.outdated === outdated).map(findingLine);
  const open =
    listUnder("These findings are still open", lines()) +
    listUnder("These findings predate the last change, and were not checked again", lines(true));
  const say = open ? `${outcome.say}${open}` : outcome.say;
  return { ...outcome, say, account: { task, report: asText(outcome.result), findings } };
}

/** For the end of a final message. Empty if there are no lines. */
export function listUnder(heading: string, lines: string[]): string {
  return lines.length > 0 ? `\n\n**${heading}:**\n${lines.map((line) => `\n- ${line}`).join("")}` : "";
}

function outcomeOf(verdict: Verdict): Outcome {
  if (verdict.status !== "success") return { kind: "fail", error: verdict.error };
  const { result = null } = verdict;
  if (Array.isArray(result)) return { kind: "done", result, say: fenced(asText(result), "json") };
  if (!isObject(result))
    return { kind: "done", result, say: result === null ? "The card has finished." : asText(result) };
  const fields = Object.entries(result)
    .filter(([, value]) => value !== null)
    .map(
      ([name, value]) =>
        `**${name}**\n\n${typeof value === "object" ? `    ${asText(value).replaceAll("\n", "\n    ")}` : value}`,
    );
  return { kind: "done", result, say: fields.join("\n\n") || "The card has finished." };
}

function failed(code: string, message: string): Outcome {
  return { kind: "fail", error: { code, message } };
}
