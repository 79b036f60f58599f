import { Graph, layout } from "@dagrejs/dagre";
import type { Process } from "../api/types.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  /** By the id of the step: its top left corner, and its size. */
  boxes: Map<string, Point & { width: number; height: number }>;
  edges: { from: string; to: string; points: Point[] }[];
}

const BOX = { height: 48, minWidth: 150, padding: 48, perCharacter: 7.6 };

export function layOut(steps: Process["steps"]): Layout {
  const graph = new Graph().setGraph({ nodesep: 24, ranksep: 30, marginx: 8, marginy: 8 });
  for (const { id } of steps) {
    graph.setNode(id, {
      width: Math.max(BOX.minWidth, BOX.padding + id.length * BOX.perCharacter),
      height: BOX.height,
    });
  }
  const connect = (from: string, to: string): void => {
    if (graph.hasNode(from) && graph.hasNode(to)) graph.setEdge(from, to, {});
  };
  for (const { id, depends_on, next } of steps) {
    for (const earlier of depends_on) connect(earlier, id);
    for (const later of next) connect(id, later);
  }
  layout(graph);

  const { width = 0, height = 0 } = graph.graph();
  const boxes = steps.map(({ id }) => {
    const { x, y, width, height } = graph.node(id);
    return [id, { x: x - width / 2, y: y - height / 2, width, height }] as const;
  });
  const edges = graph.edges().map((edge) => ({ from: edge.v, to: edge.w, points: graph.edge(edge).points }));
  return { width, height, boxes: new Map(boxes), edges };
}
