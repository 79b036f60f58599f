import { History } from "lucide-preact";
import type { VNode } from "preact";
import type { SessionApi } from "../api/client.ts";
import type { Review, SinceLast } from "../api/types.ts";
import { Disclosure } from "../ui/disclosure.tsx";
import { useResource } from "../ui/state/async.ts";
import { Problem, Warning } from "../ui/states.tsx";
import { rowsByPath } from "./diff.ts";
import { FileDiff, Total } from "./files.tsx";

/** Spares a reviewer what they have read before. It is absent where all of the change is new. */
export function SinceLastReview({ api, review }: { api: SessionApi; review: Review }): VNode | null {
  const { value, error, reload } = useResource(() => api.sinceLastReview(), review.diff);
  if (error) return <Problem error={`What changed since the last review is not known. ${error}`} retry={reload} />;
  if (!value?.review_id || value.diff === review.diff) return null;
  if (value.files.length === 0) return <p class="hint">Nothing has changed since the last review.</p>;
  const summary = (
    <>
      <History />
      <strong>Since the last review</strong>
      <small>
        <Total files={value.files} />
      </small>
    </>
  );
  return (
    <section aria-label="Since the last review">
      <Disclosure class="sheet" summary={summary}>
        {() => <Diff changes={value} />}
      </Disclosure>
    </section>
  );
}

function Diff({ changes }: { changes: SinceLast }): VNode {
  const rows = rowsByPath(changes);
  return (
    <>
      {changes.warnings.map((text) => (
        <Warning key={text} text={text} />
      ))}
      {changes.files.map((file) => (
        <FileDiff key={file.path} file={file} rows={rows.get(file.path)} eager={false} />
      ))}
      <p class="hint">The whole change follows. That is what you comment on and approve.</p>
    </>
  );
}
