import { z } from "zod";
import { fenced } from "../../../lib/showing/markdown.ts";
import type { Plan } from "../types.ts";
import type { Room } from "./room.ts";
import { HUMAN } from "./settings.ts";

export interface Veto {
  holder: string;
  reason: string;
  /** It gives the planner nothing to go on, so the plan is not written again. */
  final: boolean;
}

const verdictSchema = z.object({ veto: z.boolean(), reason: z.string().default("") });

/** Agents go first, so that a human sees only a plan that they let through. Silence is never consent.
 * `approved` is the human's own yes. */
export async function vetoesOf(room: Room, plan: Plan, revision: number): Promise<Veto[] | "approved" | undefined> {
  const { veto_holders: holders, decision_mode: mode, timeouts } = room.settings;
  const agents = [...new Set(holders)].filter((id) => id !== HUMAN);
  const verdicts = await room.poll(`veto-${revision}`, agents, {
    purpose: "veto",
    schema: verdictSchema,
    seconds: timeouts.vote_seconds,
    variables: { card: plan.card },
  });
  if (!verdicts) return undefined;
  const vetoes = [...verdicts].flatMap(([holder, { veto, reason }]) =>
    veto ? [{ holder, reason: reason || "No reason was given.", final: !reason }] : [],
  );
  const silent = agents.filter((id) => !verdicts.has(id));
  const needsHuman = mode === "human_approval" || holders.includes(HUMAN) || silent.length > 0;
  return vetoes.length === 0 && needsHuman ? humanVeto(room, plan, revision, silent) : vetoes;
}

function humanVeto(
  room: Room,
  plan: Plan,
  revision: number,
  silent: readonly string[],
): Veto[] | "approved" | undefined {
  const standIn = silent.length > 0 ? ` ${silent.join(", ")} should have checked it, and did not answer.` : "";
  const prompt = `The meeting proposes this plan.${standIn} Approve it, reject it, or say what to change.`;
  const answer = room.askHuman(`approval-${revision}`, "plan", `${prompt}\n\n${fenced(plan.card.trim(), "yaml")}`);
  if (!answer) return undefined;
  if (answer.expired) return [{ holder: HUMAN, reason: "Nobody approved it in time.", final: true }];
  if (answer.decision === "approve") return "approved";
  return [{ holder: HUMAN, reason: answer.text || "No reason was given.", final: !answer.text }];
}
