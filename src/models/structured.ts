import { z } from "zod";
import { Failure } from "../lib/failure.ts";
import { jsonIn } from "../lib/json.ts";
import type { Prompts } from "../lib/prompts.ts";
import { validated } from "../lib/reading/validation.ts";
import { head, oneLine } from "../lib/text.ts";
import type { Complete, Message, ModelRequest } from "./types.ts";

const MAX_PROBLEM_LENGTH = 1000;
/** An answer, and one repair of it. */
export const USUAL_TRIES = 2;

/** An answer that cannot be used, and why, in words for the model. */
export interface Miss {
  text: string;
  problem: string;
}

export type Checked<T> = { value: T } | Miss;

/**
 * Asks until an answer can be used, and else gives the last miss. `ask` is told of the misses so far.
 * Where it stores its answers, the loop can be replayed.
 */
export async function repaired<Answer extends Checked<unknown>>(
  ask: (misses: readonly Miss[]) => Promise<Answer>,
  tries = USUAL_TRIES,
): Promise<Answer> {
  for (const misses: Miss[] = []; ; ) {
    const answer = await ask(misses);
    if ("value" in answer || misses.push(answer) >= tries) return answer;
  }
}

/** The misses as a conversation, to follow the request that they answered. */
export function repairsOf(misses: readonly Miss[], complaint: (problem: string) => string): Message[] {
  return misses.flatMap(({ text, problem }): Message[] => [
    { role: "assistant", text, calls: [] },
    { role: "user", content: complaint(problem) },
  ]);
}

/** Asks for JSON that fits `schema`, through the provider's structured output where it has that. */
export async function structured<T>(
  complete: Complete,
  prompts: Prompts,
  request: ModelRequest,
  schema: z.ZodType<T>,
): Promise<T> {
  const wanted = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const answer = await repaired(async (misses) => {
    const repairs = repairsOf(misses, (problem) => prompts.render("repair-json", { problem }));
    const { text } = await complete({ ...request, schema: wanted, messages: [...request.messages, ...repairs] });
    return readAnswer(text, schema);
  });
  if ("value" in answer) return answer.value;
  throw new Failure(
    "bad_reply",
    `The model "${request.model}" twice failed to give the JSON asked for (${request.purpose}). Try again, or use a ` +
      `stronger model. What was wrong: ${oneLine(answer.problem, MAX_PROBLEM_LENGTH)}`,
  );
}

/** Reads a model's text, or a value that has been parsed already. */
export function readAnswer<T>(answer: unknown, schema: z.ZodType<T>): Checked<T> {
  const [text, json] = typeof answer === "string" ? [answer, jsonIn(answer)] : ["", answer];
  if (json === undefined) return { text, problem: "The reply holds no valid JSON." };
  const parsed = validated(schema, json);
  return parsed.success
    ? { value: parsed.data }
    : { text, problem: head(z.prettifyError(parsed.error), MAX_PROBLEM_LENGTH) };
}

export function wrongAnswer(problem: string): { code: string; message: string } {
  return { code: "bad_reply", message: `The answer is not the JSON that was asked for: ${problem}` };
}
