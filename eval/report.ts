import { inert } from "../src/lib/showing/inert.ts";
import { oneLine } from "../src/lib/text.ts";
import type { Result } from "./attempt.ts";
import type { Spending } from "./spending.ts";

const MAX_DETAIL_CHARS = 100;

export interface Report {
  /** The agent, team or card. */
  model: string;
  /** The model behind `main`. */
  upstream: string | null;
  results: Result[];
  total: Record<Result["outcome"] | "attempts", number> & Spending;
}

export function totalOf(results: readonly Result[]): Report["total"] {
  const sum = (of: (result: Result) => number): number => results.reduce((total, result) => total + of(result), 0);
  const count = (wanted: Result["outcome"]): number => results.filter(({ outcome }) => outcome === wanted).length;
  return {
    attempts: results.length,
    solved: count("solved"),
    failed: count("failed"),
    gave_up: count("gave_up"),
    error: count("error"),
    steps: sum(({ steps }) => steps),
    tokens: sum(({ tokens }) => tokens),
    estimated: results.some(({ estimated }) => estimated),
    cost_usd: results.some(({ cost_usd }) => cost_usd === null) ? null : sum(({ cost_usd }) => cost_usd ?? 0),
  };
}

export function tableOf({ model, upstream, results, total }: Report): string {
  const repeated = results.some(({ round }) => round > 1);
  const rows = [
    ["Task", "Result", "Steps", "Tokens", "Cost", ""],
    ...results.map((result) => [
      repeated ? `${result.task} #${result.round}` : result.task,
      result.outcome.replace("_", " "),
      ...figures(result),
      inert(oneLine(result.detail, MAX_DETAIL_CHARS)),
    ]),
    ["Total", "", ...figures(total), ""],
  ];
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const aligned = (cell: string, column: number): string =>
    column >= 2 && column <= 4 ? cell.padStart(width(column)) : cell.padEnd(width(column));
  const { solved, attempts, failed, gave_up, error } = total;
  return [
    ...rows.map((row) => row.map(aligned).join("  ").trimEnd()),
    "",
    `${model}${upstream ? ` on ${upstream}` : ""} solved ${solved} of ${attempts}. Failed: ${failed}. Gave up: ${gave_up}. Errors: ${error}.`,
  ].join("\n");
}

function figures({ steps, tokens, estimated, cost_usd }: Spending): string[] {
  const cost = cost_usd === null ? "unknown" : `$${cost_usd.toFixed(4)}`;
  return [String(steps), `${estimated ? "~" : ""}${tokens.toLocaleString("en-US")}`, cost];
}
