import { ArrowDown, FileDiff as DiffIcon } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { inert } from "../../../src/lib/showing/inert.ts";
import type { Review } from "../api/types.ts";
import type { SessionProps } from "../session/live-session.ts";
import { Code } from "../ui/code.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { count } from "../ui/format.ts";
import { useResource } from "../ui/state/async.ts";
import { Empty, Loaded, Warning } from "../ui/states.tsx";
import { rowsByPath } from "./diff.ts";
import { ReviewDraft } from "./draft.ts";
import { anchorOf, FileDiff, FileList, Total } from "./files.tsx";
import { Proof } from "./proof.tsx";
import { SinceLastReview } from "./since-last.tsx";
import { Approve, SendBack } from "./verdict.tsx";

/** A longer diff is drawn only as it is scrolled to. */
const MAX_EAGER_CHARS = 40_000;

export function Changes({ live, session }: SessionProps): VNode {
  const review = useResource(() => live.api.review(), `${session.step} ${session.status} ${session.pending?.id}`);
  return (
    <section class="panel" aria-label="Changes">
      <Loaded resource={review} what="the changes">
        {(value) =>
          value.files.length === 0 && value.id === null ? (
            <Empty icon={DiffIcon} title="No changes to review">
              What an agent edits appears here, and reaches your repository only when you approve it.
            </Empty>
          ) : (
            <ReviewView key={value.id} live={live} session={session} review={value} />
          )
        }
      </Loaded>
    </section>
  );
}

function ReviewView({ live, session, review }: SessionProps & { review: Review }): VNode {
  const { id, diff, files, flags, ignored, warnings, included_user_diff } = review;
  const approvals = live.transcript.approvals.value;
  const draft = useMemo(
    () => (id ? new ReviewDraft(live.id, id, review.message ?? "", approvals) : undefined),
    [id, approvals],
  );
  const rows = useMemo(() => rowsByPath(review), [diff, files.length]);
  const side = useRef<HTMLDivElement>(null);
  return (
    <div class="review">
      <div class="diffs">
        {draft && (
          <button type="button" class="button to-verdict" onClick={() => side.current?.scrollIntoView()}>
            <ArrowDown /> Skip to the verdict
          </button>
        )}
        {warnings.map((text) => (
          <Warning key={text} text={text} />
        ))}
        <SinceLastReview api={live.api} review={review} />
        {included_user_diff && (
          <Disclosure class="file" summary="Your own uncommitted changes, which approving commits too" openByDefault>
            {() => <Code text={inert(included_user_diff)} language="diff" />}
          </Disclosure>
        )}
        {files.map((file) => (
          <FileDiff
            key={file.path}
            id={anchorOf(file)}
            file={file}
            rows={rows.get(file.path)}
            flags={flags}
            draft={draft}
            eager={diff.length <= MAX_EAGER_CHARS}
          />
        ))}
      </div>
      <div class="review-side" ref={side}>
        <section aria-label="Files">
          <h2 class="eyebrow">
            <Total files={files} />
          </h2>
          <FileList files={files} flags={flags} draft={draft} />
          {ignored.length > 0 && (
            <Disclosure class="settled" summary={`${count(ignored.length, "path")} that git ignores`}>
              {() => <Code text={ignored.join("\n")} />}
            </Disclosure>
          )}
        </section>
        <section aria-label="Receipts">
          <h2 class="eyebrow">Receipts</h2>
          <Proof live={live} session={session} review={review} draft={draft} />
        </section>
        {draft ? (
          <>
            <Approve live={live} session={session} draft={draft} review={review} />
            <SendBack live={live} draft={draft} rows={rows} />
          </>
        ) : (
          <section>
            <p class="hint">
              This is work in progress, and no review is open. To get one, continue, or ask the agent to submit it.
            </p>
          </section>
        )}
      </div>
    </div>
  );
}
