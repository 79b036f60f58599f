import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { breathe } from "../../src/lib/timing/pace.ts";

test("however many long loops there are, they take turns, and a round of the event loop holds only a few pieces", async () => {
  const [loops, piecesEach] = [20, 5];
  const pieces = [];
  let round = 0;
  const all = Array.from({ length: loops }, async (_, loop) => {
    for (let piece = 0; piece < piecesEach; piece++) {
      await breathe();
      // A slower machine only fits fewer of these into a round.
      for (const until = performance.now() + 1; performance.now() < until; );
      pieces.push({ loop, round });
    }
  });
  while (pieces.length < loops * piecesEach) await setImmediate().then(() => round++);
  await Promise.all(all);

  for (const { round } of pieces) expect(pieces.filter((it) => it.round === round).length).toBeLessThanOrEqual(3);
  const firstHalf = pieces.slice(0, pieces.length / 2);
  expect(new Set(firstHalf.map(({ loop }) => loop)).size).toBe(loops);
});
