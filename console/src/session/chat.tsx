import { useComputed } from "@preact/signals";
import type { VNode } from "preact";
import { isCard } from "../../../src/lib/showing/is-card.ts";
import { linkTo } from "../shell/route.ts";
import { headlineOf } from "../timeline/wording.ts";
import { count } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { useResource } from "../ui/state/async.ts";
import { Problem, Spinner } from "../ui/states.tsx";
import { isWorking } from "../ui/status.tsx";
import { Tail } from "../ui/tail.tsx";
import { Composer } from "./composer.tsx";
import { Ending, useLastRun } from "./ending.tsx";
import type { SessionProps } from "./live-session.ts";
import { Publishing } from "./publishing.tsx";
import { RemarkView, UserMessage } from "./remark.tsx";
import { RequestCard } from "./request-card.tsx";
import { AwaitedSignals } from "./waiting.tsx";

export function Chat({ live, session }: SessionProps): VNode {
  const last = useLastRun({ live, session });
  const card = isCard(session.model) ? last : undefined;
  // A message to any other card would only bring its old error back.
  const listens = !card || card.retryable || card.phase === "completed";
  return (
    <section class="chat" aria-label="Chat">
      <Tail class="remarks">
        <History live={live} />
        {session.requests.map((request) => (
          <RequestCard key={request.id} live={live} request={request} />
        ))}
        <AwaitedSignals live={live} session={session} />
        <Publishing live={live} session={session} />
        <Standing live={live} session={session} />
        {last && <Ending live={live} session={session} last={last} />}
        {session.unread?.map((text, index) => (
          <UserMessage key={index} text={text} note="Sent, and not read yet" />
        ))}
      </Tail>
      {listens && <Composer live={live} session={session} card={card} />}
    </section>
  );
}

function History({ live: { id, transcript } }: Pick<SessionProps, "live">): VNode {
  const remarks = useComputed(() =>
    transcript.chat.value.map((it, index) => <RemarkView key={index} sessionId={id} remark={it} />),
  );
  return <>{remarks.value}</>;
}

/** Where the session stands, and what to do about it. */
function Standing({ live, session }: SessionProps): VNode | null {
  const { status, last_error } = session;
  const latest = live.transcript.steps.value.at(-1);
  if (isWorking(session)) {
    const current = latest && latest.number > session.step ? latest.root : undefined;
    if (current?.saying.value) return <Markdown text={current.saying.value} />;
    // An approval or a check holds the session too, and calls no model.
    const otherwise = session.requests.some(({ kind }) => kind === "review") ? "Working on the review" : "Thinking";
    return (
      <p class="aside">
        <Spinner /> <span class="truncated">{current ? headlineOf(current, true).task : otherwise}…</span>
      </p>
    );
  }
  const isUnfinished = session.interrupted || last_error !== null || (latest?.number ?? 0) > session.step;
  switch (status) {
    case "ready":
      return (
        <p class="hint">
          {isUnfinished ? "The last step did not end. Continue to take it up again" : "Continue for the next step"}{" "}
          <kbd>c</kbd>, or switch on auto-continue <kbd>a</kbd>.
        </p>
      );
    case "waiting":
      return session.awaited_signals ? null : (
        <p class="hint">It is waiting for a timer, for its next try at a step, or for a remote agent.</p>
      );
    case "completed":
      return live.transcript.approval.value ? <LeftOut live={live} session={session} /> : null;
    case "failed": {
      const advice = live.transcript.hasProcess.value ? "" : " Send a message, or fork from an earlier step.";
      return <Problem error={`${last_error?.message ?? "It failed."}${advice}`} />;
    }
    default:
      return null;
  }
}

/** What an approval did not take, of which "Completed" says nothing. */
function LeftOut({ live, session }: SessionProps): VNode | null {
  const files = useResource(() => live.api.review(), session.step).value?.files ?? [];
  if (files.length === 0) return null;
  return (
    <p class="hint">
      This session still has{" "}
      <a href={linkTo(live.id, "changes")}>unapproved changes to {count(files.length, "file")}</a>.
    </p>
  );
}
