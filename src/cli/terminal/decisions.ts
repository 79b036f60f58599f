import { rememberedBy } from "../../lib/showing/permission.ts";
import { type HumanRequest, type ReviewView, wantsText } from "../../sessions/index.ts";
import { askForAttempt, attemptLines } from "./attempts.ts";
import type { Proof, Round, Selection } from "./client.ts";
import { askForHunks, partsOf } from "./hunks.ts";
import { verdictLines } from "./paint.ts";
import type { Person } from "./prompt.ts";
import type { Screen } from "./screen.ts";

export type ReviewDecision =
  | {
      kind: "approve";
      message?: string;
      requireVerified?: boolean;
      reach?: "push" | "pull_request";
      selection?: Selection;
    }
  | { kind: "attempt"; number: number }
  | { kind: "reject" | "comment"; text: string }
  | { kind: "leave"; outcome: "needs_human" | "check_failed"; why: string };

/** What `--approve` does, or a script without it. `check` is the command that the changes must pass. */
export function decideUnasked(
  { check: ran, conflicted, findings }: ReviewView,
  check: string | undefined,
  approve: boolean,
): ReviewDecision {
  if (ran && ran.exit_code !== 0) {
    const why = "The check fails, so nothing is committed. It runs again after the session's next message.";
    return { kind: "leave", outcome: "check_failed", why };
  }
  if (!approve) return { kind: "leave", outcome: "needs_human", why: "The changes need a review." };
  if (conflicted)
    return {
      kind: "leave",
      outcome: "needs_human",
      why: "Conflict markers are left, so nothing is committed. Tell the agent to resolve them.",
    };
  if (findings)
    return { kind: "leave", outcome: "needs_human", why: "Blocking findings are open, so nothing is committed." };
  if (check !== undefined && ran?.command !== check) {
    const why = `\`${check}\` has not run on these changes. To have them checked, give it with --check and send a message, such as "Submit again".`;
    return { kind: "leave", outcome: "needs_human", why };
  }
  return { kind: "approve", requireVerified: ran !== undefined };
}

export interface Reviewing {
  review: ReviewView;
  /** If another of its attempts can still be taken. */
  round?: Round;
  /** Runs the check on a part of the changes. Undefined where there is no check. */
  prove(selection: Selection): Promise<Proof | undefined>;
}

/** Undefined if the user leaves the review open. */
export async function askAboutReview(
  person: Person,
  screen: Screen,
  { review, round, prove }: Reviewing,
): Promise<ReviewDecision | undefined> {
  if (round) screen.print("", ...attemptLines(round));
  await person.attend?.();
  const others = [
    ...(partsOf(review).length > 1 ? (["hunks"] as const) : []),
    ...(round ? (["take another attempt"] as const) : []),
    ...(["comment", "reject"] as const),
  ];
  for (;;) {
    const choice = await person.choose([...approvalsOf(review), ...others]);
    if (choice === undefined) return undefined;
    const decision = await follow(choice);
    if (decision) return decision;
  }

  /** Undefined if the user goes back. */
  async function follow(choice: Approval | (typeof others)[number]): Promise<ReviewDecision | undefined> {
    switch (choice) {
      case "comment": {
        const text = await askForAgent(person, "The changes are kept. What should be different?");
        return text ? { kind: choice, text } : undefined;
      }
      case "reject": {
        const text = await askForAgent(person, "The changes will be discarded. Why? (optional)");
        return text === undefined ? undefined : { kind: choice, text };
      }
      case "take another attempt": {
        const number = round && (await askForAttempt(person, screen, round));
        return number ? { kind: "attempt", number } : undefined;
      }
      case "hunks":
        return approvePart();
      default:
        return approvalFor(person, choice);
    }
  }

  async function approvePart(): Promise<ReviewDecision | undefined> {
    const selection = await askForHunks(person, screen, review);
    if (!selection) return undefined;
    const proof = await prove(selection);
    screen.print(...verdictLines(proof ?? {}, proof?.check.output));
    const choice = await person.choose(approvalsOf(review), "back");
    const approval = choice && (await approvalFor(person, choice));
    return approval && { ...approval, selection };
  }
}

async function askForAgent(person: Person, question: string): Promise<string | undefined> {
  const text = await person.line(question);
  return text && person.attach ? person.attach(text) : text;
}

type Approval = "approve" | "push" | "open a pull request" | "edit message and approve";

/** A way further is offered where the remote allows it and a plain approval stops short of it. */
function approvalsOf({ remote }: ReviewView): Approval[] {
  const further: Approval[] = [];
  if (remote?.unasked === "commit") further.push("push");
  if (remote?.pull_request && remote.unasked !== "pull_request") further.push("open a pull request");
  return ["approve", ...further, "edit message and approve"];
}

async function approvalFor(
  person: Person,
  choice: Approval,
): Promise<Extract<ReviewDecision, { kind: "approve" }> | undefined> {
  if (choice === "approve") return { kind: "approve" };
  if (choice !== "edit message and approve")
    return { kind: "approve", reach: choice === "push" ? choice : "pull_request" };
  const message = await person.line("Commit message:");
  return message ? { kind: "approve", message } : undefined;
}

/** The body of an answer to any other request. Undefined if the user leaves it open. */
export async function askAbout(person: Person, request: HumanRequest): Promise<object | undefined> {
  await person.attend?.();
  for (;;) {
    const remembers = request.kind === "permission" && rememberedBy(request) !== "";
    const choices = [
      "approve",
      ...(remembers ? (["session-long approval"] as const) : []),
      "comment",
      "reject",
    ] as const;
    const choice = wantsText(request) ? "comment" : await person.choose(choices);
    if (choice === "session-long approval") return { decision: "approve", remember: "session" };
    if (choice !== "comment") return choice && { decision: choice };
    const text = await askForAgent(person, wantsText(request) ? ">" : "What should the agent know?");
    if (text) return { text };
    if (text === undefined && wantsText(request)) return undefined;
  }
}
