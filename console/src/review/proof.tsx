import type { VNode } from "preact";
import { catalogue } from "../api/client.ts";
import type { Review, Session } from "../api/types.ts";
import type { SessionProps } from "../session/live-session.ts";
import { useResource } from "../ui/state/async.ts";
import { Tail } from "../ui/tail.tsx";
import type { ReviewDraft } from "./draft.ts";
import { CheckOutput, RunButton } from "./evidence.tsx";
import { Receipts } from "./receipts.tsx";

/** A review has no receipt of the check after a hook has rewritten its files, so the workspace is asked too. */
export async function canBeChecked(review: Review, { workspace }: Session): Promise<boolean> {
  return (
    review.check !== undefined || (await catalogue.workspaces()).some(({ name, check }) => name === workspace && check)
  );
}

/** What is known of exactly those changes that approving would take. */
export function Proof({ live, session, review, draft }: SessionProps & { review: Review; draft?: ReviewDraft }): VNode {
  const { files } = review;
  const hasCheck = useResource(() => canBeChecked(review, session)).value;
  if (draft && !files.some((file) => draft.includes(file))) return <p class="hint">Nothing is selected.</p>;

  const isWhole = draft?.takesAll(files) ?? true;
  const checked = draft?.checked(review) ?? review;
  const subject = !draft ? "these changes" : isWhole ? "the whole change" : "exactly this selection";
  const runCheck = draft && (() => draft.prove(files, (request) => live.check(request)));
  const ownOutput = isWhole && review.check?.exit_code ? live.transcript.checkOutput.value : undefined;
  const output = ownOutput ?? draft?.proofOf(files)?.check.output;
  return (
    <>
      <Receipts checked={checked} subject={subject} finish={runCheck} />
      {isWhole && checked.checks.length === 0 && <small>No command has run since the last edit.</small>}
      {output && (
        <Tail class="output">
          <CheckOutput text={output} />
        </Tail>
      )}
      {!checked.check && !isWhole && review.check && (
        <small>It ran on the whole change, which says nothing about a part.</small>
      )}
      {!checked.check && hasCheck && runCheck && <RunButton work={runCheck}>Run the check on this selection</RunButton>}
    </>
  );
}
