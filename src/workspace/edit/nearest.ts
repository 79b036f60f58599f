import { breathe } from "../../lib/timing/pace.ts";

/** Bounds on the comparison, which is made for every line of a file. */
const COMPARED_LINES = 8;
const COMPARED_CHARACTERS = 200;
const LINES_AT_ONCE = 256;

/** The number, from 1, of the line where the passage most like `wanted` starts. Indentation does not count. */
export async function nearestLine(lines: readonly string[], wanted: readonly string[]): Promise<number> {
  const probes = wanted.slice(0, COMPARED_LINES).map(pairsOf);
  const scores = new Float64Array(lines.length);
  for (const [index, line] of lines.entries()) {
    if (index % LINES_AT_ONCE === 0) await breathe();
    const pairs = pairsOf(line);
    probes.forEach((probe, distance) => {
      const start = index - distance;
      if (start >= 0) scores[start] = (scores[start] ?? 0) + likeness(pairs, probe);
    });
  }
  return scores.indexOf(scores.reduce((best, score) => Math.max(best, score), 0)) + 1;
}

function pairsOf(line: string): Set<number> {
  const text = ` ${line.trim().slice(0, COMPARED_CHARACTERS)}`;
  const pairs = new Set<number>();
  for (let index = 1; index < text.length; index++) {
    pairs.add((text.charCodeAt(index - 1) << 16) | text.charCodeAt(index));
  }
  return pairs;
}

/** The Sørensen–Dice coefficient: 0 for nothing in common, 1 for the same. */
function likeness(first: Set<number>, second: Set<number>): number {
  let shared = 0;
  for (const pair of first) if (second.has(pair)) shared++;
  return shared === 0 ? 0 : (2 * shared) / (first.size + second.size);
}
