import type { Path } from "../../../lib/reading/spelling.ts";
import type { Meter } from "./bounds.ts";
import type { Flow } from "./checks/flow.ts";
import type { Card, Graph, Node, Quality } from "./graph.ts";
import type { Sheet } from "./reading/dialects.ts";
import type { Report } from "./reading/problems.ts";
import type { Step } from "./reading/schema.ts";

/** A graph that still knows where its parts were written, which is what the checks need. */
export interface Plan {
  graph: Graph;
  at: Path;
  /** Where the graph's `output` is. */
  outputAt: Path;
  drafts: Draft[];
  flow: Flow;
}

export interface Draft {
  node: Node;
  step: Step;
  at: Path;
  uses: Use[];
  /** Of an inline subprocess. */
  inline?: Plan;
}

/** A value of a step that may hold references. */
export interface Use {
  value: unknown;
  at: Path;
  /** `check` is a condition that is tested after the step, `round` is filled for each round of a loop. */
  as: "template" | "condition" | "check" | "message" | "context" | "round" | "count" | "list";
}

/** What all the steps of one card are compiled with. */
export interface Setting {
  dialect: Sheet["dialect"];
  report: Report;
  meter: Meter;
  hasUnknownKeys(at: Path): boolean;
  capabilities: readonly string[];
  stepTypes: readonly string[];
  maxIterations: number;
  /** For the agent actions that have none. */
  quality: Quality | undefined;
  /** Compiles the card that `ref` names, and gives its key in `Compiled.references`. */
  refer(ref: string, at: Path): string;
  /** Undefined for a card that could not be read. */
  referenced(key: string): Card | undefined;
}

export type Write = NonNullable<Node["store"]> & { draft: Draft; at: Path };

/** The variables that a node writes. */
export function writesOf(draft: Draft): Write[] {
  const { node, at } = draft;
  const outputs = node.type === "subprocess" ? Object.entries(node.outputs) : [];
  return [
    ...(node.store ? [{ ...node.store, draft, at: [...at, "output"] }] : []),
    ...outputs.map(([key, variable]): Write => ({ variable, merge: "replace", draft, at: [...at, "outputs", key] })),
  ];
}
