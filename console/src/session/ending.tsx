import { Play, RotateCcw } from "lucide-preact";
import type { VNode } from "preact";
import { isCard } from "../../../src/lib/showing/is-card.ts";
import type { Process } from "../api/types.ts";
import { go, linkTo } from "../shell/route.ts";
import { useAction, useResource } from "../ui/state/async.ts";
import { useSending } from "../ui/state/drafts.ts";
import { Problem } from "../ui/states.tsx";
import { isFinished } from "../ui/status.tsx";
import type { SessionProps } from "./live-session.ts";

/** The last run of a card or a team, once its session has ended. */
export function useLastRun({ live, session }: SessionProps): Process | undefined {
  const hasEnded = isFinished(session) && live.transcript.hasProcess.value;
  const load = async (): Promise<Process[]> => (hasEnded ? live.api.processes() : []);
  const processes = useResource(load, hasEnded && session.step).value;
  return hasEnded ? processes?.findLast(({ parent_id }) => parent_id === null) : undefined;
}

/** What can be done with a card or a team that has ended. */
export function Ending({ live, session, last }: SessionProps & { last: Process }): VNode {
  const { busy, error, run } = useAction();
  const sending = useSending(`${session.id}/again`, last.id);

  async function runAgain(): Promise<void> {
    if (isCard(session.model)) go(linkTo(await sending((key) => live.runAgain(key))));
    else await sending((key) => live.say(String(last.input.request), key));
  }

  return (
    <>
      <Problem error={error} />
      <div class="buttons">
        {last.retryable && (
          <button
            type="button"
            class="button primary"
            disabled={busy}
            title="What was done stays done"
            onClick={() => run(() => live.decide(live.api.retry()))}
          >
            <RotateCcw /> {session.status === "failed" ? "Retry the failed step" : "Retry the stopped step"}
          </button>
        )}
        {(isCard(session.model) || session.status !== "completed") && (
          <button type="button" class="button" disabled={busy} onClick={() => run(runAgain)}>
            <Play /> Run again with the same {isCard(session.model) ? "inputs" : "request"}
          </button>
        )}
      </div>
    </>
  );
}
