import { setTimeout } from "node:timers/promises";
import { complete, stepRequest } from "../client.ts";
import { type Contender, inTurns, type Setting, withContenders } from "../contenders.ts";
import { median, quantile, report } from "../report.ts";
import { PACE } from "../script.ts";

const FULL = { count: 1_000, seconds: 30, rampSeconds: 10 };
const QUICK = { count: 10, seconds: 1, rampSeconds: 0 };
const THOUGHT_TEXT = /"reasoning_content":"([^"]*)"/;

type Row = (string | number)[];

/** Many sessions at once on one process. The model waits until all have begun, and then thinks at its pace. */
export async function streams(setting: Setting): Promise<void> {
  const plan = setting.quick ? QUICK : FULL;
  const tokens = plan.seconds * PACE.tokensPerSecond;
  const measure = (contenders: Contender[]): Promise<Row[][]> => inTurns(contenders, 1, (it) => run(it, plan, tokens));
  const rows = await withContenders(["Baton", "Floor"], setting, measure, [tokens, plan.count]);
  report(
    `${plan.count} streams of ${plan.seconds} s at ${PACE.tokensPerSecond} tokens/s`,
    ["", "Open at once", "Errors", "Peak memory, MB", "Median lateness, ms", "99th percentile, ms"],
    rows.flat(),
  );
}

async function run({ name, origin, peakMegabytes }: Contender, plan: typeof FULL, tokens: number): Promise<Row> {
  const { count, seconds, rampSeconds } = plan;
  let [open, mostOpen, firstToken] = [0, 0, Infinity];

  /** By how many milliseconds it ended later than the model alone would have. */
  async function stream(index: number): Promise<number> {
    await setTimeout((index / count) * rampSeconds * 1000);
    let [received, rest] = [0, ""];
    await complete(origin, stepRequest(`stream-${index}`, 1), (text) => {
      const frames = (rest + text).split("\n\n");
      rest = frames.pop() ?? "";
      for (const frame of frames) {
        const thought = THOUGHT_TEXT.exec(frame)?.[1] ?? "";
        if (received === 0 && thought) mostOpen = Math.max(mostOpen, ++open);
        if (thought) firstToken = Math.min(firstToken, performance.now());
        received += thought.length;
      }
    });
    open -= 1;
    if (received !== tokens * PACE.token.length) throw new Error(`Stream ${index} had ${received} characters.`);
    return performance.now() - firstToken - seconds * 1000;
  }

  const outcomes = await Promise.allSettled(Array.from({ length: count }, (_, index) => stream(index)));
  const late = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
  const failed = outcomes.find((outcome) => outcome.status === "rejected");
  if (failed) console.error(failed.reason);
  return [name, mostOpen, count - late.length, await peakMegabytes(), median(late), quantile(late, 0.99)];
}
