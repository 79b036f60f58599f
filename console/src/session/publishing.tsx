import { CloudUpload, GitPullRequest } from "lucide-preact";
import type { VNode } from "preact";
import type { Approval, Session } from "../api/types.ts";
import { shortHash } from "../ui/format.ts";
import { useAction, useResource } from "../ui/state/async.ts";
import { Problem } from "../ui/states.tsx";
import { isWorking } from "../ui/status.tsx";
import type { SessionProps } from "./live-session.ts";

/** How far the last commit has got, in a workspace with a remote, and the ways to take it further. */
export function Publishing({ live, session }: SessionProps): VNode {
  const { busy, error, run } = useAction();
  const last = live.transcript.approval.value;
  const isUnfinished = last?.pushed !== undefined && !last.pull_request;
  const remote = useResource(async () => (isUnfinished ? live.api.review() : undefined), isUnfinished).value?.remote;
  const approval = isUnfinished && !isWorking(session) && !session.pending ? last : undefined;

  const button = (label: string, how: Partial<Approval>): VNode | undefined =>
    approval && (
      <button
        type="button"
        class="button small"
        disabled={busy}
        onClick={() => run(() => live.publish({ review_id: approval.review_id, ...approval.selection, ...how }))}
      >
        {label}
      </button>
    );
  const opening =
    remote?.pull_request && !session.pull_request && button("Open a pull request", { pull_request: true });

  return (
    <>
      {approval?.commit && !approval.pushed ? (
        <p class="callout" data-tone="attention">
          <CloudUpload />
          <span>
            The commit <code>{shortHash(approval.commit)}</code> exists only in this session, and is lost if you delete
            the session.
          </span>
          {button("Push", { push: true, pull_request: false })}
          {opening}
        </p>
      ) : (
        opening && <div class="buttons">{opening}</div>
      )}
      {session.pull_request && (
        <p class="aside">
          <GitPullRequest />
          <span>
            <PullRequestLink {...session.pull_request} /> is open.
          </span>
        </p>
      )}
      <Problem error={error} />
    </>
  );
}

/** The address comes from the forge, and is followed only if it is a web page's. */
export function PullRequestLink({ url, number }: NonNullable<Session["pull_request"]>): VNode {
  return (
    <a href={/^https?:\/\//i.test(url) ? url : undefined} target="_blank" rel="noreferrer">
      Pull request #{number}
    </a>
  );
}
