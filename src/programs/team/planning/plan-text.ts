import { code, fenced } from "../../../lib/showing/markdown.ts";
import { oneLine } from "../../../lib/text.ts";
import type { Compiled, Graph, Node } from "../../cards/compile/graph.ts";
import type { Plan } from "../types.ts";
import { graphBelow, sizeOf } from "./outline.ts";

const MAX_GIST_CHARS = 160;

/** The question for a human, in Markdown. Whatever a model wrote is quoted as code, so that it cannot pose as Baton. */
export function questionAbout(plan: Plan, compiled: Compiled, reasons: string[]): string {
  return [
    `The plan ${code(compiled.card.name)} needs your approval: ${reasons.join("; ")}.`,
    outline(compiled, compiled.card.graph, "").join("\n"),
    factsOf(plan, compiled).join(" · "),
    fenced(plan.card, "yaml"),
    "Approve it to begin, reject it to stop, or say what to change.",
  ].join("\n\n");
}

export function factsOf(plan: Plan, compiled: Compiled): string[] {
  const cost = compiled.card.budget.max_cost_usd;
  return [
    `Source: ${plan.generation_source} (${plan.generated_by})`,
    `Steps: ${sizeOf(compiled).steps}`,
    `Budget: ${cost === undefined ? "what the session has left" : `$${cost}`}`,
  ];
}

function outline(compiled: Compiled, graph: Graph, indent: string): string[] {
  return graph.nodes.flatMap((node, index) => {
    const gist = gistOf(node);
    const line = `${indent}${index + 1}. ${code(node.id)} (${kindOf(node)})${gist && `: ${code(gist)}`}`;
    const below = graphBelow(node, compiled);
    return [line, ...(below ? outline(compiled, below, `${indent}    `) : [])];
  });
}

function kindOf(node: Node): string {
  if (node.type === "action") return node.action;
  if (node.type === "plugin") return node.name;
  return node.type === "subprocess" && node.loop ? "loop" : node.type;
}

function gistOf(node: Node): string {
  const params = "params" in node ? node.params : {};
  const gist = [node.description, params.prompt, params.task, params.path].find((it) => typeof it === "string");
  return oneLine(gist ?? "", MAX_GIST_CHARS);
}
