import { z } from "zod";
import { addUsage, isUnpriced, type Usage } from "../../models/index.ts";

export const budgetSchema = z
  .strictObject({
    max_steps: z.int().positive(),
    max_llm_calls: z.int().positive(),
    max_tokens: z.int().positive(),
    max_cost_usd: z.number().positive(),
    max_time_minutes: z.number().positive(),
  })
  .partial();

export type Budget = Required<z.infer<typeof budgetSchema>>;

export const DEFAULT_BUDGET: Budget = {
  max_steps: 1_000,
  max_llm_calls: 3_000,
  max_tokens: 100_000_000,
  max_cost_usd: 25,
  max_time_minutes: 480,
};

/** What a session and all its children have used. */
export interface Spend extends Usage {
  llm_calls: number;
  /** Read it through `unpricedCalls`. */
  unpriced_calls?: number;
  running_ms: number;
}

export const NO_USAGE: Usage = { prompt_tokens: 0, completion_tokens: 0, cached_tokens: 0, cost_usd: null };

export function noSpend(): Spend {
  return { ...NO_USAGE, llm_calls: 0, running_ms: 0 };
}

export function addSpend(a: Spend, b: Spend): Spend {
  return {
    ...addUsage(a, b),
    llm_calls: a.llm_calls + b.llm_calls,
    unpriced_calls: unpricedCalls(a) + unpricedCalls(b),
    running_ms: a.running_ms + b.running_ms,
  };
}

/** Adds one model call to `spend`. */
export function charge(spend: Spend, call: Usage): Spend {
  return addSpend(spend, { ...call, llm_calls: 1, running_ms: 0 });
}

/** Summaries are Baton's own doing, and count for the session alone. */
export function isRunsOwn({ purpose }: { purpose: string }): boolean {
  return purpose !== "summary";
}

/** The calls that `cost_usd` leaves out. Format 1 did not count them, and shows them only where none had a price. */
export function unpricedCalls(spend: Spend): number {
  return spend.unpriced_calls ?? (isUnpriced(spend) ? spend.llm_calls : 0);
}

/** A part of the budget, for the runs whose paths begin with `under`. */
export interface Allowance {
  under: string;
  limits: Partial<Budget>;
}

/** Thrown instead of starting work that is not covered. The runner turns the session's own into a request for more. */
export class BudgetSpent extends Error {
  readonly limit: keyof Budget;
  readonly needed: number;
  /** The raised limit that approving grants. */
  readonly extension: Partial<Budget>;
  /** Set when it is an allowance that is spent. `contended` says that it is only with the calls in flight. */
  of?: { allowance: Allowance; contended: boolean };

  constructor(limit: keyof Budget, allowed: number, needed: number) {
    const raised = Math.max(allowed * 2, roundUp(needed));
    super(`The budget is spent: ${limit} is ${allowed}, and going on takes ${roundUp(needed)}. Raise it to ${raised}?`);
    this.limit = limit;
    this.needed = needed;
    this.extension = { [limit]: raised };
  }
}

export function roundUp(amount: number): number {
  return Math.ceil(amount * 1e6) / 1e6;
}

/** What has been used, under the names of the limits. */
export function usedOf(spend: Spend): Omit<Budget, "max_steps"> {
  return {
    max_llm_calls: spend.llm_calls,
    max_tokens: spend.prompt_tokens + spend.completion_tokens,
    max_cost_usd: spend.cost_usd ?? 0,
    max_time_minutes: spend.running_ms / 60_000,
  };
}

const LIMITS = budgetSchema.keyof().options;

/** The first of `limits` that `needs` is over. */
export function overdrawn(limits: Partial<Budget>, needs: Partial<Budget>): BudgetSpent | undefined {
  const over = LIMITS.find((limit) => (needs[limit] ?? 0) > (limits[limit] ?? Infinity));
  return over && new BudgetSpent(over, limits[over] ?? 0, needs[over] ?? 0);
}
