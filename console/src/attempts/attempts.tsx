import { useSignal } from "@preact/signals";
import { Columns3 } from "lucide-preact";
import type { VNode } from "preact";
import type { Attempt, Round } from "../api/types.ts";
import { forgetWork } from "../review/draft.ts";
import type { SessionProps } from "../session/live-session.ts";
import { go, linkTo } from "../shell/route.ts";
import { Choice } from "../ui/controls.tsx";
import { count } from "../ui/format.ts";
import { useAction, useResource } from "../ui/state/async.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Column } from "./column.tsx";
import { TestTable } from "./table.tsx";

export function Attempts({ live, session }: SessionProps): VNode {
  /** Unset, it follows the latest round. */
  const earlier = useSignal<number>();
  // Each read makes every attempt's diff. The usage moves with each attempt's turn, and not with the ranking's many runs.
  const revision = JSON.stringify([earlier.value, session.status, session.usage, live.transcript.chat.value.length]);
  const round = useResource(() => live.api.attempts(earlier.peek()), revision);
  return (
    <section class="panel reading" aria-label="Attempts">
      <Loaded resource={round} what="the attempts">
        {(value) =>
          value.rounds === 0 ? (
            <Empty icon={Columns3} title="No attempts">
              Start a session with several attempts to have them compared here.
            </Empty>
          ) : (
            <>
              <header class="round">
                <h2>{headingOf(value.data)}</h2>
                {value.rounds > 1 && (
                  <Choice
                    label="Round"
                    value={String(earlier.value ?? value.rounds)}
                    onChange={(number) => {
                      earlier.value = Number(number) < value.rounds ? Number(number) : undefined;
                    }}
                  >
                    {Array.from({ length: value.rounds }, (_, index) => (
                      <option key={index} value={index + 1}>
                        {index + 1} of {value.rounds}
                      </option>
                    ))}
                  </Choice>
                )}
              </header>
              <RoundView key={value.round} live={live} session={session} round={value} />
            </>
          )
        }
      </Loaded>
    </section>
  );
}

function headingOf(attempts: Attempt[]): string {
  const [best] = attempts;
  if (best?.rank) return best.error ? "No attempt finished" : `Attempt ${best.number} of ${attempts.length} won`;
  const finished = attempts.filter(({ status }) => status === "finished").length;
  return `${finished} of ${count(attempts.length, "attempt")} finished, and none is ranked yet`;
}

function RoundView({ live, session, round }: SessionProps & { round: Round }): VNode {
  const choosing = useAction();
  const wanted = useSignal<string>();

  async function choose({ id }: Attempt): Promise<void> {
    wanted.value = id;
    const { diff } = await live.api.review();
    const isAmended = diff !== "" && diff !== round.data.find(({ chosen }) => chosen)?.diff;
    if (isAmended && !confirm("Drop the changes that were made since the chosen attempt finished?")) return;
    await live.decide(live.api.choose(id).then((reply) => reply.session));
    forgetWork(live.id);
    go(linkTo(live.id, live.session.peek()?.pending?.kind === "review" ? "changes" : "chat"));
  }

  return (
    <>
      <TestTable attempts={round.data} />
      <div class="attempts">
        {round.data.map((attempt) => (
          <Column
            key={attempt.id}
            session={session}
            attempt={attempt}
            canChoose={round.can_choose}
            choosing={choosing}
            isWanted={wanted.value === attempt.id}
            onChoose={() => choosing.run(() => choose(attempt))}
          />
        ))}
      </div>
    </>
  );
}
