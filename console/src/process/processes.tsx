import { Workflow } from "lucide-preact";
import type { VNode } from "preact";
import type { Process } from "../api/types.ts";
import type { SessionProps } from "../session/live-session.ts";
import { Disclosure } from "../ui/disclosure.tsx";
import { useResource } from "../ui/state/async.ts";
import { Empty, Loaded, Problem } from "../ui/states.tsx";
import { nameOf, ProcessGraph, TONES } from "./graph.tsx";

export function Processes({ live, session }: SessionProps): VNode {
  const revision = `${live.transcript.seq.value} ${session.status}`;
  const processes = useResource(() => live.api.processes(), revision);
  return (
    <section class="panel reading" aria-label="Process">
      <Loaded resource={processes} what="the process">
        {(all) =>
          all.length === 0 ? (
            <Empty icon={Workflow} title="No process">
              Start a session with a card or the team to see its steps as a graph.
            </Empty>
          ) : (
            <Branch all={all.map(asShown)} parent={null} />
          )
        }
      </Loaded>
    </section>
  );
}

/** To the server, a process fails when its subprocess is stopped, as by the rejection of a plan. Nothing went wrong. */
function asShown(process: Process): Process {
  if (process.phase !== "failed" || process.error?.code !== "cancelled") return process;
  const stopped = process.steps.find(({ error }) => error?.code === "cancelled");
  const steps = process.steps.map((step): typeof step => (step === stopped ? { ...step, phase: "cancelled" } : step));
  return { ...process, phase: "cancelled", error: stopped?.error ?? process.error, steps };
}

/** A team has a root for each request. The latest comes first, and the others are closed. */
function Branch({ all, parent }: { all: Process[]; parent: string | null }): VNode {
  const own = all.filter(({ parent_id }) => parent_id === parent);
  const areRequests = parent === null && own.length > 1;
  return (
    <>
      {(areRequests ? own.toReversed() : own).map((process, index) => (
        <Disclosure
          key={process.id}
          class="sheet"
          summary={<Title process={process} request={areRequests ? own.length - index : undefined} />}
          openByDefault={parent === null ? index === 0 : process.phase !== "completed"}
        >
          {() => (
            <>
              {process.phase === "cancelled" ? (
                <p class="hint">{process.error?.message}</p>
              ) : (
                <Problem error={process.error?.message} />
              )}
              <ProcessGraph process={process} />
              <Branch all={all} parent={process.id} />
            </>
          )}
        </Disclosure>
      ))}
    </>
  );
}

function Title({ process, request }: { process: Process; request?: number }): VNode {
  const { name, round, input, phase } = process;
  const which = round && `, round ${round.number} of ${round.of}${round.item ? `: ${round.item}` : ""}`;
  return (
    <>
      <strong class="process-name">{request ? `Request ${request}: ${input.request}` : `${name}${which ?? ""}`}</strong>
      <span class="status" data-tone={TONES[phase]}>
        {nameOf(phase)}
      </span>
      <small>{tally(process)}</small>
    </>
  );
}

function tally({ phase, steps }: Process): string {
  const named = (wanted: Process["phase"]): string[] => steps.flatMap((it) => (it.phase === wanted ? it.id : []));
  const [done, skipped, failed] = [named("completed").length, named("skipped").length, named("failed")];
  // It may fail after its last step, and a full count would then read as success.
  if (phase === "failed") return failed.length > 0 ? `at ${failed.join(", ")}` : "";
  return `${done} of ${steps.length - skipped} done${skipped > 0 ? `, ${skipped} skipped` : ""}`;
}
