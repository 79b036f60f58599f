import type { Decision } from "../../exchange/index.ts";
import { Failure } from "../../lib/failure.ts";
import { code, fenced } from "../../lib/showing/markdown.ts";
import { choose } from "../../programs/attempts/choice.ts";
import {
  type Answer,
  decide,
  type HumanRequest,
  type Landed,
  type Lease,
  type Sessions,
} from "../../sessions/index.ts";

/** Applies a typed word to the request that the user was looking at, and to no other. */
export async function decideTyped(
  { services }: Sessions,
  lease: Lease,
  shown: string | null,
  decision: Decision,
): Promise<{ text: string; step: boolean }> {
  const earlier = shown === null ? undefined : lease.log.answerTo(shown);
  if (earlier) return { text: `That was already decided. ${outcomeOf(earlier.of, earlier.answer)}`, step: false };
  const open = lease.state.requests.find(({ request }) => request.id === shown);
  if (!open) return { text: "My last reply asked for no decision, so nothing was decided.", step: false };

  const { id, kind } = open.request;
  if ((decision === "apply" && kind !== "review") || (decision === "approve all" && kind !== "permission")) {
    return { text: `${code(decision)} does not apply here, so nothing was decided.`, step: false };
  }
  const answer: Answer = { decision: decision === "reject" ? "reject" : "approve" };
  // The user has read the hosts in the request, so their word grants them.
  if (open.request.kind === "permission") answer.hosts = open.request.hosts;
  if (decision === "approve all") answer.remember = "session";

  return reported(kind, answer, decide(services, lease, id, answer, { apply: decision === "apply" }));
}

/** The review that `push` would be about: the one that was shown, else the last, if nothing has been said since its commit. */
export function reviewToPush({ log, state }: Lease, shown: string | null): string | undefined {
  if (state.requests.some(({ request }) => request.id === shown && request.kind === "review"))
    return shown ?? undefined;
  const last = log.entries.findLast((it) => it.kind === "answered" || (it.kind === "input" && it.from === "user"));
  return last?.kind === "answered" && last.answer.landed?.commit ? last.requestId : undefined;
}

export function pushTyped(
  { services }: Sessions,
  lease: Lease,
  id: string,
  pullRequest: boolean,
): Promise<{ text: string; step: boolean }> {
  const answer = { decision: "approve" } as const;
  return reported("review", answer, decide(services, lease, id, answer, { push: true, pullRequest }));
}

async function reported(
  kind: HumanRequest["kind"],
  answer: Answer,
  deciding: Promise<Landed | undefined>,
): Promise<{ text: string; step: boolean }> {
  try {
    return { text: outcomeOf(kind, { ...answer, landed: await deciding }), step: true };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (error.code === "forge_failed")
      return { text: `${fenced(error.message)}\n\nType \`pull request\` to try again.`, step: false };
    return {
      text: `The approval did not go through.\n\n${fenced(error.message)}\n\nFrom this chat you can fix the cause and approve again, or reply to send the agent back to work.`,
      step: false,
    };
  }
}

export async function chooseTyped(
  sessions: Sessions,
  lease: Lease,
  number: string,
): Promise<{ text: string; step: boolean }> {
  try {
    await choose(sessions, lease, number);
    return { text: `Going on with attempt ${number}.`, step: true };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { text: error.message, step: false };
  }
}

function outcomeOf(kind: HumanRequest["kind"], { decision, landed, remember }: Answer): string {
  if (landed?.commit) {
    const { commit, branch, pushed, pull_request: pull } = landed;
    const reach = pushed
      ? ", and pushed it."
      : pushed === false
        ? ". Only this session has it, until you type `push` or `pull request`."
        : ".";
    return `Committed ${code(commit.slice(0, 10))}${branch ? ` on ${code(branch)}` : ""}${reach}${pull ? ` The pull request is ${pull.url}` : ""}`;
  }
  if (landed) return "Applied to your working tree, with no commit.";
  if (decision === "approve") return remember ? "Approved, for the rest of this session." : "Approved.";
  if (decision === "reject") return kind === "review" ? "Rejected. The changes are discarded." : "Rejected.";
  return decision === "reply" ? "You replied to it with a message." : "It was withdrawn.";
}
