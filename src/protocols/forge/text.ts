// What Baton writes on a forge, and how it reads what people write there.

import { consoleLink } from "../../lib/showing/console-link.ts";
import { code, fenced } from "../../lib/showing/markdown.ts";
import { clip, oneLine } from "../../lib/text.ts";
import type { HumanRequest, Landed, ReviewRequest, SessionView } from "../../sessions/index.ts";

const MAX_REPORT_CHARS = 20_000;
const MAX_TITLE_CHARS = 200;
const MAX_LINE_CHARS = 300;
/** It names no one cause, which could tell a reader where a secret is. */
const HELD =
  " I push nothing unread that changes the CI's configuration, may hold a secret, has conflicts, or was asked for in Baton. The push may also have been refused.";
const ZERO_WIDTH_SPACE = "\u200b";

/** The start of a mention, of a reference to an issue in any of its spellings, of an entity, of an image or of hidden text. */
const LIVE =
  /@(?!\s)|[#!](?=[\d\\<&*_])|\bGH(?=-)|\/(?=(?:issues|pulls?)\/)|&(?=#|\w+;)|!(?=\[)|<(?=!|img\b|details\b)/gi;
const QUOTED = /```[\s\S]*?(?:```|(?![\s\S]))|`[^`\n]*`|^[ \t]*>.*$/gm;

/** The requests that whoever may write to the repository can settle. The rest are the operator's. */
export const DECIDED_ON_FORGE: readonly string[] = ["plan", "checkpoint"];

export function defused(text: string): string {
  return text.replace(LIVE, `$&${ZERO_WIDTH_SPACE}`);
}

/** The text without the mention, if it calls on Baton outside quotations and code. */
export function addressedIn(text: string, login: string): string | undefined {
  const mention = new RegExp(`(?<![\\w@/-])@(?:baton|${login.replace(/\W/g, "\\$&")})(?![\\w/-]|\\.\\w)[,:]?`, "i");
  const at = text.replace(QUOTED, (quoted) => " ".repeat(quoted.length)).search(mention);
  return at < 0 ? undefined : (text.slice(0, at) + text.slice(at).replace(mention, "")).replaceAll("\r\n", "\n").trim();
}

/** Baton's own facts come first, so that nothing which a model wrote can hide them. */
export function pullText(
  session: SessionView,
  review: ReviewRequest,
  verified: boolean,
  about: { issue?: number; origin?: string },
): { title: string; body: string } {
  const [subject = "", ...rest] = review.message.split("\n");
  const body = [
    about.issue && `Closes #${about.issue}.`,
    "This describes the work as it was when the pull request was opened.",
    "### Evidence",
    ...evidenceLines(review, verified),
    "### Cost",
    `${costOf(session)}. ${sessionLine(session, about.origin)}`,
    "### Report",
    reportOf(session) || defused(rest.join("\n").trim() || subject),
  ];
  return { title: defused(oneLine(subject, MAX_TITLE_CHARS)), body: body.filter(Boolean).join("\n\n") };
}

/** The account of further work on a pull request, with the commit that it made, if any. */
export function followUpText(mark: string, session: SessionView, made?: Landed & { review: ReviewRequest }): string {
  const facts = made?.commit
    ? [
        `I have ${made.pushed ? "pushed" : "made, but not pushed,"} ${made.commit}.`,
        ...evidenceLines(made.review, made.verified === true),
      ]
    : ["I have made no further commit."];
  return [mark, ...facts, `<sub>In all so far. ${costOf(session)}.</sub>`, reportOf(session)]
    .filter(Boolean)
    .join("\n\n");
}

function evidenceLines({ check, evidence, findings = [] }: ReviewRequest, verified: boolean): string[] {
  const open = findings.map(
    ({ problem }) => `A blocking finding is open: ${defused(oneLine(problem, MAX_LINE_CHARS))}`,
  );
  if (!check) return ["No check has run on these changes.", ...open];
  const command = code(oneLine(check.command, MAX_LINE_CHARS));
  if (!verified && check.exit_code === 0)
    return [`${command} passed on a larger change, of which this is a part.`, ...open];
  return [
    `${command} ${verified ? "passes" : "**fails**"} on these changes. ${defused(evidence?.summary ?? "")}`,
    ...open,
  ];
}

export interface Standing {
  session: SessionView;
  /** The summaries of the latest steps. */
  progress: string[];
  ended: boolean;
  isOutOfRounds: boolean;
  /** The forge's work is usually pushed with no approval. */
  pushesUnread: boolean;
  origin?: string;
}

/** By it, Baton finds its own comment again. */
export function markOf(uid: string): string {
  return `<!-- baton:${uid} -->`;
}

export function commentText(uid: string, standing: Standing): string {
  const { session, progress, isOutOfRounds, origin } = standing;
  const { pull_request: pull, pending, status } = session;
  return [
    markOf(uid),
    headline(standing),
    pull && `The pull request is ${pull.url}`,
    isOutOfRounds &&
      "I have used up my automatic rounds of reviews and failed checks. Write `@baton` and an instruction to go on.",
    `<sub>${costOf(session)}. ${sessionLine(session, origin)}</sub>`,
    progress.map((line) => `- ${defused(oneLine(line, MAX_LINE_CHARS))}`).join("\n"),
    pending && isAskedHere(pending) && defused(clip(pending.prompt, MAX_REPORT_CHARS)),
    status === "completed" && reportOf(session),
    status === "failed" && fenced(defused(session.last_error?.code ?? "")),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function isAskedHere({ kind }: HumanRequest): boolean {
  return kind === "question" || DECIDED_ON_FORGE.includes(kind);
}

function headline({ session: { status, pending }, ended, pushesUnread }: Standing): string {
  if (ended) return "**This session has ended.**";
  if (pending?.kind === "question")
    return "**I have a question**, below. Answer in a comment that begins with `@baton`.";
  if (pending && isAskedHere(pending))
    return "**I need a decision**, below. Write `@baton approve`, `@baton reject`, or `@baton` and what to change.";
  if (pending?.kind === "review")
    return `**The changes are ready**, and wait for an approval in Baton.${pushesUnread ? HELD : ""}`;
  if (pending) return `**I am waiting** for someone to answer a request in Baton (${pending.kind}).`;
  if (status === "completed") return "**Done.** Write `@baton` and an instruction for more.";
  if (status === "failed") return "**The work has failed.** The session in Baton has the cause.";
  return status === "cancelled" ? "**Stopped.** Write `@baton` and an instruction to go on." : "**Working…**";
}

function reportOf({ result }: SessionView): string {
  if (result === null || result === undefined) return "";
  return defused(
    typeof result === "string"
      ? clip(result, MAX_REPORT_CHARS)
      : fenced(clip(JSON.stringify(result, null, 2), MAX_REPORT_CHARS), "json"),
  );
}

function costOf({ usage: { steps, llm_calls, total_tokens, cost_usd, unpriced_calls } }: SessionView): string {
  const price =
    cost_usd === null
      ? "no known price"
      : `$${cost_usd.toFixed(4)}${unpriced_calls ? " and calls with no known price" : ""}`;
  return `Steps: ${steps}; model calls: ${llm_calls}; tokens: ${total_tokens}; cost: ${price}`;
}

function sessionLine({ id }: SessionView, origin: string | undefined): string {
  return origin ? `[Open the session in Baton](${consoleLink(origin, id)}).` : `The session is ${code(id)}.`;
}
