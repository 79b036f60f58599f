import type { Failure } from "../../lib/failure.ts";
import { consoleLink } from "../../lib/showing/console-link.ts";
import { restsOnChangedTests } from "../../lib/showing/evidence.ts";
import { code, fenced } from "../../lib/showing/markdown.ts";
import { rememberedBy } from "../../lib/showing/permission.ts";
import { listed, oneLine } from "../../lib/text.ts";
import { canChoose } from "../../programs/attempts/choice.ts";
import {
  type HumanRequest,
  type Lease,
  type ReviewView,
  reviewOf,
  type Sessions,
  type SessionView,
  type Status,
} from "../../sessions/index.ts";

/**
 * Frontends send every reply back with each message, and drop one that does not fit their context, often of 4k tokens.
 * Across scripts, bytes predict tokens better than characters do.
 */
const MAX_DIFF_BYTES = 6_000;
const MAX_FILES = 30;

const WHEN_SILENT: Partial<Record<Status, string>> = {
  completed: "Done. Send the next instruction when you have one.",
  waiting: "Waiting for a timer or a signal. Type `continue` to check again.",
};

/** Ends a chat reply with what the session needs from the user, and what to type. */
export async function closingWords(
  origin: string,
  { services }: Sessions,
  lease: Lease,
  spoke: boolean,
  failure?: Failure,
): Promise<{ text: string; shown: string | null }> {
  const session = lease.view();
  const { pending } = session;
  if (failure && !pending)
    return {
      text: `The step failed.\n\n${fenced(failure.message)}\n\nTo try again, use Retry if your chat offers it, or type \`continue\`. Either way, the work so far is kept.`,
      shown: null,
    };
  if (pending?.kind === "tool_call") return { text: "", shown: null };
  if (!pending) return { text: statusWords(session, spoke), shown: null };
  const text =
    pending.kind === "review"
      ? reviewWords(
          await reviewOf(services, lease.row),
          consoleLink(origin, session.id, "changes"),
          canChoose(lease.log),
        )
      : requestWords(pending);
  return { text, shown: pending.id };
}

function statusWords({ status, step, last_error }: SessionView, spoke: boolean): string {
  if (status === "ready") return `Paused after step ${step}. Type \`continue\` to go on.`;
  if (status === "failed") return `The session failed.\n\n${fenced(last_error?.message ?? "")}`;
  if (status === "cancelled") return "The session is cancelled. Send a new instruction to reopen it.";
  return spoke ? "" : (WHEN_SILENT[status] ?? "");
}

function requestWords(request: HumanRequest): string {
  if (request.kind === "question") return request.prompt;
  if (request.kind !== "permission" || !rememberedBy(request))
    return `${request.prompt}\n\nType \`approve\` or \`reject\`, or reply with instructions.`;
  const { command, ...rest } = request.args;
  const isShell = request.tool_name === "bash" && typeof command === "string";
  return [
    isShell ? "**May I run this command?**" : `**May I call ${code(request.tool_name)}?**`,
    isShell ? fenced(command, "sh") : fenced(JSON.stringify({ command, ...rest }, null, 2), "json"),
    ...(request.hosts ? [`It needs the network, to reach ${request.hosts.map((host) => code(host)).join(", ")}.`] : []),
    `Type \`approve\`, \`approve all\` to allow ${code(rememberedBy(request))} for this session, or \`reject\`. Any other reply declines it, and I will read what you wrote.`,
  ].join("\n\n");
}

function reviewWords(review: ReviewView, link: string, hasOthers: boolean): string {
  const { files, checks, ignored, diff } = review;
  const fileLines = files.slice(0, MAX_FILES).map(({ path, status, binary, additions, deletions, warning }) => {
    const size = binary ? "binary" : `+${additions} −${deletions}`;
    return `- ${code(path)} ${status}, ${size}${warning ? ` ⚠️ ${code(warning)}` : ""}`;
  });
  const checkLines = checks.map(
    ({ command, exit_code }) => `- ${exit_code === 0 ? "✅" : "❌"} ${code(oneLine(command, 200))} exited ${exit_code}`,
  );
  const yours = review.included_user_diff ?? "";
  const cut = [diff, yours].some((it) => beginningOf(it) !== it) || files.length > MAX_FILES;
  return [
    `**Review:** ${code(review.message?.split("\n")[0] ?? "")}`,
    fileLines.join("\n"),
    fenced(beginningOf(diff), "diff"),
    yours && `Approving also commits these uncommitted changes of yours:\n\n${fenced(beginningOf(yours), "diff")}`,
    cut &&
      `⚠️ Only the beginning is shown, and \`approve\` commits all of it. [Read all ${files.length} changed file(s) in the console](${link}).`,
    ...review.warnings.map((warning) => `⚠️ ${code(warning)}`),
    ignored.length > 0 && `Ignored by git, so not included: ${code(listed(ignored))}`,
    review.verified
      ? "**Verified:** the project's check passed on these changes."
      : "**Not verified** by a project check.",
    review.evidence && `${restsOnChangedTests(review.evidence) ? "⚠️ " : ""}**Evidence:** ${review.evidence.summary}`,
    checkLines.join("\n") || "No command has run since the last edit.",
    review.branch && `Approving commits to ${code(review.branch)}.`,
    `Type ${choicesFor(review).join(", ")}, or \`reject\` to discard. Any other reply is feedback, and keeps the changes.`,
    hasOthers && "To review another attempt instead, type `choose` and its number.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

function choicesFor({ remote }: ReviewView): string[] {
  const { unasked = "commit", by_url, pull_request } = remote ?? {};
  const approval = { commit: "commit", push: "commit and push", pull_request: "commit, push and open a pull request" };
  return [
    `\`approve\` to ${approval[unasked]}`,
    remote && unasked === "commit" && "`push` to commit and push to a branch",
    pull_request && unasked === "commit" && "`pull request` to open one too",
    !by_url && "`apply` to change your files with no commit",
  ].filter((choice) => typeof choice === "string");
}

function beginningOf(diff: string): string {
  if (Buffer.byteLength(diff) <= MAX_DIFF_BYTES) return diff;
  const shown = Buffer.from(diff.slice(0, MAX_DIFF_BYTES)).toString("utf8", 0, MAX_DIFF_BYTES);
  return shown.slice(0, shown.lastIndexOf("\n"));
}
