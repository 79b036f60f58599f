import type { VNode } from "preact";
import type { Process } from "../api/types.ts";
import { useResource } from "../ui/state/async.ts";
import { Loaded } from "../ui/states.tsx";
import type { Tone } from "../ui/status.tsx";
import type { Point } from "./layout.ts";

export const TONES: Record<Process["phase"], Tone> = {
  escalated: "attention",
  retry: "attention",
  critique: "busy",
  refactoring: "busy",
  planning: "busy",
  researching: "busy",
  executing: "busy",
  finalizing: "busy",
  pending: "plain",
  skipped: "plain",
  cancelled: "plain",
  completed: "good",
  failed: "bad",
};

/** In the words of the console's buttons. */
export function nameOf(phase: keyof typeof TONES): string {
  return phase === "cancelled" ? "stopped" : phase;
}

export function ProcessGraph({ process: { name, steps } }: { process: Process }): VNode {
  const shape = JSON.stringify(steps.map(({ id, depends_on, next }) => [id, depends_on, next]));
  const layout = useResource(async () => (await import("./layout.ts")).layOut(steps), shape);
  return (
    <Loaded resource={layout} what="the graph">
      {({ width, height, boxes, edges }) => (
        <div class="graph" ref={startAtFirstStep}>
          <svg width={width} height={height} viewBox={`0 0 ${width} ${height}`} aria-label={`The steps of ${name}`}>
            <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto">
              <path d="M0 0 8 4 0 8z" />
            </marker>
            {edges.map(({ from, to, points }) => (
              <path key={`${from} ${to}`} class="edge" d={curveThrough(points)} marker-end="url(#arrow)" />
            ))}
            {steps.map(({ id, type, phase, attempts, visits, error }) => {
              const box = boxes.get(id);
              const again = attempts > 1 ? `try ${attempts}` : visits > 1 && `visit ${visits}`;
              return (
                box && (
                  <g key={id} transform={`translate(${box.x} ${box.y})`} data-tone={TONES[phase]} data-phase={phase}>
                    <title>{error?.message ?? type}</title>
                    <rect width={box.width} height={box.height} rx={type === "condition" ? box.height / 2 : 8} />
                    <circle cx="18" cy="24" r="4" />
                    <text x="32" y="21" class="name">
                      {id}
                    </text>
                    <text x="32" y="37">
                      {[type === "wait" && phase === "executing" ? "waiting" : nameOf(phase), again]
                        .filter(Boolean)
                        .join(" · ")}
                    </text>
                  </g>
                )
              );
            })}
          </svg>
        </div>
      )}
    </Loaded>
  );
}

/** A graph keeps its size, so that its labels can be read, and one that is too wide scrolls. */
function startAtFirstStep(area: HTMLElement | null): void {
  const step = area?.querySelector("g")?.getBoundingClientRect();
  if (!area || !step) return;
  area.scrollLeft += step.x + step.width / 2 - area.getBoundingClientRect().x - area.clientWidth / 2;
}

/** From the first point to the last, rounding each corner between them. */
function curveThrough(points: Point[]): string {
  const segments = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${x} ${y}`;
    return next ? `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}` : `L${x} ${y}`;
  });
  return segments.join("");
}
