import type { Graph, Node } from "../cards/graph.ts";
import { isActive, type Process, stateOf } from "./tree.ts";

interface Links {
  node: Node;
  position: number;
  /** The later nodes that it may pass the turn to. */
  ahead: string[];
  dependents: string[];
}

const linksByGraph = new WeakMap<Graph, Map<string, Links>>();

export function linksOf(graph: Graph): Map<string, Links> {
  const known = linksByGraph.get(graph);
  if (known) return known;
  const links = new Map(
    graph.nodes.map((node, position): [string, Links] => [node.id, { node, position, ahead: [], dependents: [] }]),
  );
  for (const link of links.values()) {
    const { node, position } = link;
    const targets = node.type === "condition" ? [...node.ifTrue, ...node.ifFalse] : node.next;
    link.ahead = targets.filter((id) => (links.get(id)?.position ?? -1) > position);
    for (const id of node.waitsFor) links.get(id)?.dependents.push(node.id);
  }
  linksByGraph.set(graph, links);
  return links;
}

/** The nodes that can start now, and those that never will. */
export function nextMoves(process: Process): { start: Node[]; skip: Node[] } {
  const moves = { start: [] as Node[], skip: [] as Node[] };
  if (process.closing) return moves;
  // Where branches meet, a node waits until no other can pass it the turn, so that it runs once and after them all.
  const expected = new Set<string>();
  for (const { node, ahead } of linksOf(process.graph).values()) {
    const state = stateOf(process, node.id);
    const move = state.status === "pending" && !expected.has(node.id) ? moveOf(process, node) : undefined;
    if (move) moves[move].push(node);
    if (isActive(state) || (state.status === "pending" && move !== "skip")) for (const id of ahead) expected.add(id);
  }
  return moves;
}

function moveOf(process: Process, node: Node): "start" | "skip" | undefined {
  const { hasTurn } = stateOf(process, node.id);
  if (node.gated && !hasTurn) return "skip";
  const before = node.waitsFor.map((id) => stateOf(process, id));
  if (before.some((state) => state.status === "pending" || isActive(state))) return undefined;
  return !hasTurn && before.length > 0 && before.every(({ status }) => status === "skipped") ? "skip" : "start";
}

/** `from`, and every node that follows from it. */
export function downstreamOf(graph: Graph, from: string): Set<string> {
  const found = new Set([from]);
  for (const id of found) {
    const links = linksOf(graph).get(id);
    for (const next of [...(links?.ahead ?? []), ...(links?.dependents ?? [])]) found.add(next);
  }
  return found;
}
