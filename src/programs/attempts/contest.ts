import { isFailure } from "../../lib/failure.ts";
import { newId } from "../../lib/ids.ts";
import type { Prompts } from "../../lib/prompts.ts";
import { allOf } from "../../lib/timing/together.ts";
import { isCallFailure } from "../../models/index.ts";
import type { Brief, Outcome, Step } from "../../sessions/index.ts";
import { examine } from "./examine.ts";
import { judge } from "./judge.ts";
import { leadersOf, ranked } from "./ranking.ts";
import { relayQuestions, relayWords } from "./relay.ts";
import { briefAs, type Entrant, type Round, roundData, roundIn } from "./round.ts";
import { accountOf } from "./wording.ts";

/** Once an attempt has finished, another is stopped after this many steps, or this many times as many. */
const [PATIENCE_STEPS, PATIENCE_TIMES] = [100, 3];

export type Lineup = Pick<Entrant, "agent" | "model">[];

/** Moves every attempt one step on. When all have ended it ranks them, goes on as the best, and gives no outcome. */
export async function runRound(
  step: Step,
  prompts: Prompts,
  brief: Brief,
  lineup: () => Lineup,
): Promise<Outcome | undefined> {
  try {
    const round = roundIn(step.recorded("fact", "round")) ?? begin(step, brief, lineup());
    const names = round.attempts.map(({ number }) => nameOf(step, number));
    relayWords(step, names);
    await relayQuestions(step, prompts, names);
    await advance(step, round);
    await relayQuestions(step, prompts, names);
    stopStragglers(step, names);
    if (!names.every((name) => hasEnded(step, name))) return { kind: "wait" };

    const { attempts } = roundIn(step.recorded("fact", "ranked")) ?? (await rank(step, prompts, round));
    const [best] = attempts;
    if (!best || best.error) return { kind: "fail", error: { code: "attempts_failed", message: accountOf(attempts) } };
    if (step.isRoot)
      step.record(
        { kind: "event", event: { type: "message", role: "assistant", content: accountOf(attempts) } },
        "why",
      );
    await step.succeed(nameOf(step, best.number), briefAs(round, best));
    return undefined;
  } catch (error) {
    if (!isFailure(error, "invalid_request", "merge_conflict")) throw error;
    return { kind: "fail", error: { code: error.code, message: error.message } };
  }
}

function nameOf({ turn }: Step, number: number): string {
  return `attempt-${turn}-${number}`;
}

function begin(step: Step, brief: Brief, lineup: Lineup): Round {
  const attempts = lineup.map((entrant, at) => {
    const [number, run] = [at + 1, step.children.pathOf(nameOf(step, at + 1))];
    return { id: newId("att_"), number, run, ...entrant, rank: null, reasons: [], tests: [] };
  });
  const message = `Making ${attempts.length} ${attempts.length === 1 ? "attempt" : "attempts"}, each in a checkout of its own.`;
  const event = { type: "attempts.started", message, count: attempts.length } as const;
  step.record({ kind: "fact", fact: roundData.write({ attempts, brief }), event }, "round");
  return { attempts, brief };
}

/** A model call that fails ends its own attempt. If no other is left, it is an outage, and the step fails as any would. */
async function advance(step: Step, { attempts, brief }: Round): Promise<void> {
  const thrown = await allOf(
    attempts.map(async ({ number, agent, model }) => {
      const own = { ...brief, rival: true, asksParent: true, label: `attempt ${number}`, standIn: { model } } as const;
      const name = nameOf(step, number);
      try {
        await step.child(name, agent, "", own);
        return [];
      } catch (error) {
        if (
          step.signal.aborted ||
          !(isCallFailure(error) || isFailure(error, "snapshot_failed", "model_not_configured"))
        )
          throw error;
        return [{ name, error }];
      }
    }),
  ).then((lists) => lists.flat());
  const standing = attempts.filter(({ number }) => step.children.news(nameOf(step, number))?.kind !== "fail");
  if (thrown[0] && thrown.length === standing.length) throw thrown[0].error;
  for (const { name, error } of thrown) step.children.stop(name, { code: error.code, message: error.message });
}

function stopStragglers(step: Step, names: string[]): void {
  const { children } = step;
  const finished = names.filter((name) => children.news(name)?.kind === "done").map((name) => children.stepsOf(name));
  if (finished.length === 0) return;
  const most = Math.max(PATIENCE_STEPS, PATIENCE_TIMES * Math.max(...finished));
  for (const name of names.filter((it) => !hasEnded(step, it) && children.stepsOf(it) >= most))
    children.stop(name, {
      code: "too_slow",
      message: `It was stopped after ${most} steps, long after another finished.`,
    });
}

function hasEnded({ children }: Step, name: string): boolean {
  const kind = children.news(name)?.kind;
  return kind === "done" || kind === "fail";
}

async function rank(step: Step, prompts: Prompts, round: Round): Promise<Round> {
  const examined = await examine(
    step,
    round.attempts.map((attempt) => ({ attempt, name: nameOf(step, attempt.number) })),
  );
  const leaders = leadersOf(examined);
  const ruling = leaders.length > 1 ? await step.once("judge", () => judge(step, prompts, leaders)) : undefined;
  const attempts = ranked(examined, ruling);
  const message = attempts[0]?.error ? "No attempt finished." : `Attempt ${attempts[0]?.number} is the best.`;
  const event = { type: "attempts.ranked", message, order: attempts.map(({ number }) => number) } as const;
  step.record({ kind: "fact", fact: roundData.write({ ...round, attempts }), event }, "ranked");
  return { ...round, attempts };
}
