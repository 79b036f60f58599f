import { setTimeout } from "node:timers/promises";
import { complete, stepRequest } from "../client.ts";
import { type Setting, withContender } from "../contenders.ts";
import { median, quantile, report } from "../report.ts";
import { PACE } from "../script.ts";

const FULL = { count: 1_000, seconds: 40, rampSeconds: 10 };
const QUICK = { count: 10, seconds: 1, rampSeconds: 0 };

/** Many sessions at once, each thinking at a model's pace, on one Baton. */
export async function streams(setting: Setting): Promise<void> {
  const { count, seconds, rampSeconds } = setting.quick ? QUICK : FULL;
  const tokens = seconds * PACE.tokensPerSecond;
  let [open, mostOpen] = [0, 0];

  /** By how many milliseconds it ended later than the model alone would have. */
  async function stream(origin: string, index: number): Promise<number> {
    await setTimeout((index / count) * rampSeconds * 1000);
    const needle = `"reasoning_content":"${PACE.token}"`;
    let [received, rest] = [0, ""];
    const { done } = await complete(origin, stepRequest(`stream-${index}`, 1), (text) => {
      const parts = (rest + text).split(needle);
      if (received === 0 && parts.length > 1) mostOpen = Math.max(mostOpen, ++open);
      received += parts.length - 1;
      rest = parts.at(-1) ?? "";
    });
    open -= 1;
    if (received !== tokens) throw new Error(`${received} of ${tokens} tokens arrived.`);
    return done - seconds * 1000;
  }

  await withContender(
    "Baton",
    setting,
    async ({ origin, peakMegabytes }) => {
      const outcomes = await Promise.allSettled(Array.from({ length: count }, (_, index) => stream(origin, index)));
      const late = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
      report(
        `${count} streams of ${seconds} s at ${PACE.tokensPerSecond} tokens/s`,
        ["Open at once", "Errors", "Peak memory, MB", "Median lateness, ms", "99th percentile, ms"],
        [[mostOpen, count - late.length, await peakMegabytes(), median(late), quantile(late, 0.99)]],
      );
      const failed = outcomes.find((outcome) => outcome.status === "rejected");
      if (failed) throw failed.reason;
    },
    tokens,
  );
}
