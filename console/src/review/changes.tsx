import { FileDiff as DiffIcon } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Review } from "../api/types.ts";
import type { LiveSession } from "../session/live-session.ts";
import type { SessionProps } from "../session/page.tsx";
import { useResource } from "../ui/async.ts";
import { Code } from "../ui/code.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { count } from "../ui/format.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { rowsByPath } from "./diff.ts";
import { ReviewDraft } from "./draft.ts";
import { Counts, FileDiff, FileList, Warning } from "./files.tsx";
import { Receipts } from "./receipts.tsx";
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
            <ReviewView key={value.id} live={live} review={value} />
          )
        }
      </Loaded>
    </section>
  );
}

function ReviewView({ live, review }: { live: LiveSession; review: Review }): VNode {
  const { id, diff, files, ignored, warnings, included_user_diff } = review;
  const draft = useMemo(() => (id ? new ReviewDraft(live.id, id, review.message ?? "") : undefined), [id]);
  const rows = useMemo(() => rowsByPath(review), [diff, files.length]);
  const total = (side: "additions" | "deletions"): number => files.reduce((sum, file) => sum + file[side], 0);
  return (
    <div class="review">
      <div class="diffs">
        {warnings.map((text) => (
          <Warning key={text} text={text} />
        ))}
        {included_user_diff && (
          <Disclosure class="file" summary="Your own uncommitted changes, which approving commits too" openByDefault>
            {() => <Code text={included_user_diff} language="diff" />}
          </Disclosure>
        )}
        {files.map((file) => (
          <FileDiff
            key={file.path}
            file={file}
            rows={rows.get(file.path)}
            comments={draft?.comments}
            eager={diff.length <= MAX_EAGER_CHARS}
          />
        ))}
      </div>
      <div class="review-side">
        <section aria-label="Files">
          <h2 class="eyebrow">
            {count(files.length, "file")} <Counts additions={total("additions")} deletions={total("deletions")} />
          </h2>
          <FileList files={files} draft={draft} />
          {ignored.length > 0 && (
            <Disclosure class="settled" summary={`${count(ignored.length, "path")} that git ignores`}>
              {() => <Code text={ignored.join("\n")} />}
            </Disclosure>
          )}
        </section>
        <section aria-label="Receipts">
          <h2 class="eyebrow">Receipts</h2>
          <Receipts {...review} />
        </section>
        {draft ? (
          <>
            <Approve live={live} draft={draft} files={files} />
            <SendBack live={live} draft={draft} />
          </>
        ) : (
          <section>
            <p class="hint">This is work in progress. You can comment and approve once the agent submits it.</p>
          </section>
        )}
      </div>
    </div>
  );
}
