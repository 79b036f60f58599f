import { Footprints, GitFork } from "lucide-preact";
import type { VNode } from "preact";
import type { SessionApi } from "../api/client.ts";
import type { SessionProps } from "../session/live-session.ts";
import { go, linkTo } from "../shell/route.ts";
import { Disclosure } from "../ui/disclosure.tsx";
import { useAction } from "../ui/state/async.ts";
import { useSending } from "../ui/state/drafts.ts";
import { Empty, Problem } from "../ui/states.tsx";
import { Tail } from "../ui/tail.tsx";
import { HeadlineView, LaneView } from "./lane.tsx";
import type { Step } from "./steps.ts";
import { headlineOf } from "./wording.ts";

export function Timeline({ live, session, onFork }: SessionProps & { onFork(): void }): VNode {
  const steps = live.transcript.steps.value;
  const stateOf = ({ number }: Step): RowProps["state"] =>
    number <= session.step ? "complete" : session.status === "running" ? "running" : "interrupted";
  return (
    <section class="panel" aria-label="Steps">
      {steps.length === 0 ? (
        <Empty icon={Footprints} title="No steps yet">
          A step is one turn of the model and its tool calls. Each appears here as it runs.
        </Empty>
      ) : (
        <Tail class="timeline">
          <ol>
            {steps.map((step) => (
              <Row
                key={step.number}
                step={step}
                state={stateOf(step)}
                latest={step === steps.at(-1)}
                api={live.api}
                onFork={onFork}
              />
            ))}
          </ol>
        </Tail>
      )}
    </section>
  );
}

interface RowProps {
  step: Step;
  state: "complete" | "running" | "interrupted";
  latest: boolean;
  api: SessionApi;
  onFork(): void;
}

function Row({ step, state, latest, api, onFork }: RowProps): VNode {
  const running = state === "running";
  const headline = headlineOf(step.root, running);
  const tone = running ? "busy" : headline.ok === false ? "bad" : state === "complete" ? "good" : "plain";
  const summary = (
    <>
      <span class="step-number" data-tone={tone} title={tone === "bad" ? "Something failed in this step" : undefined}>
        {step.number}
      </span>
      <HeadlineView lane={step.root} running={running} />
    </>
  );
  return (
    <li>
      <Disclosure class="step" summary={summary} openByDefault={latest}>
        {() => (
          <>
            <LaneView lane={step.root} api={api} running={running} />
            {state === "complete" && <Fork step={step} api={api} onFork={onFork} />}
          </>
        )}
      </Disclosure>
    </li>
  );
}

function Fork({ step, api, onFork }: Pick<RowProps, "step" | "api" | "onFork">): VNode {
  const { busy, error, run } = useAction();
  const sending = useSending(`${api.id}/fork/${step.number}`, null);
  async function fork(): Promise<void> {
    const { id } = await sending((key) => api.fork(step.number, key));
    onFork();
    go(linkTo(id));
  }
  return (
    <>
      <button type="button" class="button quiet small" disabled={busy} onClick={() => run(fork)}>
        <GitFork /> Fork from this step
      </button>
      <Problem error={error} />
    </>
  );
}
