import { Check, CornerUpLeft, Trash2, Undo2 } from "lucide-preact";
import type { VNode } from "preact";
import type { Review, Session } from "../api/types.ts";
import type { LiveSession } from "../session/live-session.ts";
import { PullRequestLink } from "../session/publishing.tsx";
import { go, linkTo } from "../shell/route.ts";
import { Choice, Line } from "../ui/controls.tsx";
import { count } from "../ui/format.ts";
import { useAction } from "../ui/state/async.ts";
import { useSending } from "../ui/state/drafts.ts";
import { Problem } from "../ui/states.tsx";
import { TextBox } from "../ui/text-box.tsx";
import { feedbackFrom, keyOf, placeOf, written } from "./comments.ts";
import { type Destination, destinationsOf } from "./destinations.ts";
import type { Row } from "./diff.ts";
import { forgetWork, type ReviewDraft } from "./draft.ts";
import { underOldTests } from "./findings.ts";
import { canBeChecked } from "./proof.tsx";

interface Props {
  live: LiveSession;
  draft: ReviewDraft;
}

function leave({ id }: LiveSession): void {
  forgetWork(id);
  go(linkTo(id));
}

export function Approve({ live, session, draft, review }: Props & { session: Session; review: Review }): VNode {
  const { files, remote } = review;
  const { busy, error, run } = useAction();
  const offered = destinationsOf(review);
  const named = (wanted?: string): Destination | undefined => offered.find(({ id }) => id === wanted);
  const destination = named(draft.destination.value) ?? named(remote?.unasked ?? "commit");
  const branch = (destination?.branch && draft.branch.value.trim()) || undefined;
  const apply = destination?.id === "apply";
  const pullRequest = session.pull_request;
  const chosen = files.filter((file) => draft.includes(file)).length;
  const inPart = files.filter((file) => Array.isArray(draft.tickOf(file))).length;
  const unsent = written(draft.comments.value).length;
  const complete =
    chosen > 0 && (apply || draft.message.value.trim()) && (destination?.branch !== "required" || branch);

  async function approve(): Promise<void> {
    const { check, verified, evidence } = draft.checked(review);
    const doubts = [
      check?.exit_code && "The check fails.",
      !check && (await canBeChecked(review, session)) && "The check has not run on this selection.",
      verified && evidence && underOldTests(evidence) !== "passed" && evidence.summary,
      unsent && `Your ${count(unsent, "comment")} will not be sent.`,
      draft.feedback.value.trim() && "Your feedback will not be sent.",
    ];
    if (doubts.some(Boolean) && !confirm(`${doubts.filter(Boolean).join(" ")} Approve anyway?`)) return;
    const approval = live.api.approve({
      ...draft.selectionOf(files),
      ...destination?.fields,
      message: apply ? undefined : draft.message.value,
      branch,
    });
    await live.decide(approval.then(({ session }) => session));
    leave(live);
  }

  return (
    <section aria-label="Approval">
      <h2 class="eyebrow">Approve</h2>
      {!apply && <TextBox text={draft.message} label="Commit message" />}
      <Choice
        label="Destination"
        value={destination?.id ?? ""}
        onChange={(value) => {
          draft.destination.value = value;
        }}
      >
        {offered.map(({ id, label }) => (
          <option key={id} value={id}>
            {label}
          </option>
        ))}
      </Choice>
      {destination?.branch && (
        <Line
          label="Branch"
          placeholder={destination.branch === "optional" ? "The session's own, or one that Baton names" : undefined}
          value={draft.branch.value}
          onChange={(value) => {
            draft.branch.value = value;
          }}
        />
      )}
      {pullRequest && destination?.branch === "optional" && !branch && (
        <small>
          <PullRequestLink {...pullRequest} /> is open, and gets this commit.
        </small>
      )}
      <Problem error={error} />
      <button type="button" class="button approve" disabled={busy || !complete} onClick={() => run(approve)}>
        <Check /> Approve and {destination?.verb} {count(chosen, "file")}
        {inPart > 0 && `, ${inPart} in part`}
      </button>
      {!draft.takesAll(files) && <small>The rest stays in the session, unapproved.</small>}
    </section>
  );
}

export function SendBack({ live, draft, rows }: Props & { rows: Map<string, Row[]> }): VNode {
  const { busy, error, run } = useAction();
  const feedback = feedbackFrom(draft.feedback.value, draft.comments.value);
  const comments = written(draft.comments.value).length;
  const sending = useSending(`${live.id}/${draft.reviewId}`, feedback);

  /** A plain message closes the review and keeps the changes. */
  async function requestChanges(): Promise<void> {
    await sending((key) => live.say(`Keep your changes, and address this review:\n\n${feedback}`, key));
    draft.dropComments();
    go(linkTo(live.id));
  }
  async function reject(): Promise<void> {
    if (!confirm("Discard all of these changes, and have the agent start again?")) return;
    await live.decide(live.api.reject(draft.reviewId, feedback).then(({ session }) => session));
    leave(live);
  }

  return (
    <section aria-label="Send back">
      <h2 class="eyebrow">Or send back {comments > 0 && <span>with {count(comments, "line comment")}</span>}</h2>
      <TextBox text={draft.feedback} label="Feedback" placeholder="Feedback. Click a line's number to comment on it." />
      <OutdatedComments draft={draft} rows={rows} />
      <Problem error={error} />
      <div class="verdicts">
        <button type="button" class="button" disabled={busy || !feedback} onClick={() => run(requestChanges)}>
          <CornerUpLeft /> Request changes
        </button>
        <button type="button" class="button" data-tone="bad" disabled={busy} onClick={() => run(reject)}>
          <Undo2 /> Reject
        </button>
        <small>Keeps the work, and has it amended.</small>
        <small>Discards the work; it starts again.</small>
      </div>
    </section>
  );
}

/** Unsent comments from an earlier review, whose lines this diff no longer has. They are sent with the rest. */
function OutdatedComments({ draft: { comments }, rows }: Pick<Props, "draft"> & { rows: Map<string, Row[]> }): VNode {
  const outdated = written(comments.value).filter(
    ({ path, line }) => !rows.get(path)?.some((row) => row.kind !== "meta" && keyOf(path, row) === keyOf(path, line)),
  );
  function remove(key: string): void {
    const { [key]: _, ...others } = comments.value;
    comments.value = others;
  }
  return (
    <>
      {outdated.map(({ path, line, text }) => (
        <p key={keyOf(path, line)} class="callout" data-tone="plain">
          <span>
            On <code>{placeOf(path, line)}</code>, which has changed since: {text}
          </span>
          <button
            type="button"
            class="button quiet icon"
            title="Remove the comment"
            onClick={() => remove(keyOf(path, line))}
          >
            <Trash2 />
          </button>
        </p>
      ))}
    </>
  );
}
