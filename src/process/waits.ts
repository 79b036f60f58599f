import { fill } from "../cards/references.ts";
import type { Answer } from "../sessions/requests.ts";
import { asText, type Done, StepFailure, type Visit, type VisitTo } from "./visit.ts";

export function runWait(visit: VisitTo<"wait">): Done | undefined {
  const { sweep, node, scope, key } = visit;
  const { until, timeoutSeconds } = node;
  if ("seconds" in until) return sweep.step.slept(key("wait"), until.seconds * 1000) ? {} : undefined;
  if ("question" in until) {
    const answer = ask(visit, "question", "question", until.question);
    return answer && { output: answer.text ?? null };
  }

  // Signals are kept from the start of the session, so one that came early is found here.
  const name = asText(fill(until.event, scope));
  const signal = sweep.tree.signals.findIndex((it) => it.name === name && !it.taken);
  if (signal !== -1) return { output: sweep.tree.signals[signal]?.payload, signal };
  if (timeoutSeconds !== undefined && sweep.step.slept(key("timeout"), timeoutSeconds * 1000)) {
    throw new StepFailure("timeout", `The signal \`${name}\` did not come within ${timeoutSeconds} s.`);
  }
  return undefined;
}

/** Words with no decision are kept for the later steps' agents, and the question is put again. */
export function runCheckpoint(visit: VisitTo<"human_checkpoint">): Done | undefined {
  for (let round = 0; ; round++) {
    const answer = ask(visit, `checkpoint${round}`, "checkpoint", visit.node.message);
    if (!answer) return undefined;
    if (answer.decision === "approve") return { output: { approved: true, comment: answer.text ?? null } };
    if (answer.decision === "reject") throw new StepFailure("rejected", `It was rejected. ${answer.text ?? ""}`.trim());
  }
}

function ask(
  { sweep, node, scope, key }: Visit,
  name: string,
  kind: "question" | "checkpoint",
  text: unknown,
): Answer | undefined {
  const { timeoutSeconds } = node;
  const deadline = timeoutSeconds && { expires_at: new Date(Date.now() + timeoutSeconds * 1000).toISOString() };
  const answer = sweep.step.ask(key(name), { kind, prompt: asText(fill(text, scope)), ...deadline });
  if (answer?.expired) throw new StepFailure("timeout", "Nobody answered in time.");
  return answer;
}
