import { ArrowRight } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Attempt, Session } from "../api/types.ts";
import { rowsByPath } from "../review/diff.ts";
import { EvidenceView } from "../review/evidence.tsx";
import { FileDiff, Total } from "../review/files.tsx";
import { linkTo } from "../shell/route.ts";
import { Disclosure } from "../ui/disclosure.tsx";
import { count, spend, tokens } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import type { Action } from "../ui/state/async.ts";
import { Problem, Spinner } from "../ui/states.tsx";
import { isWorking, type Tone } from "../ui/status.tsx";

/** A longer report or diff starts folded, so that it does not push the other attempts off the screen. */
const MAX_OPEN_CHARS = { report: 600, diff: 4_000 };

const CHECKS = { passed: "check passes", failed: "check fails", unknown: "check did not end" };

interface Props {
  session: Session;
  attempt: Attempt;
  canChoose: boolean;
  /** Shared by the columns, so that only one is chosen at a time. */
  choosing: Pick<Action, "busy" | "error">;
  /** Whether `choosing` is about this attempt. */
  isWanted: boolean;
  onChoose(): void;
}

/** It always has four parts, which line up with those of its neighbours. */
export function Column({ session, attempt, canChoose, choosing, isWanted, onChoose }: Props): VNode {
  const { number, rank, chosen, check, evidence, report } = attempt;
  const [tone, status] = statusOf(attempt, session);
  const reasons = attempt.reasons.filter((reason) => reason !== evidence?.summary);
  const facts = [
    attempt.model ?? attempt.agent,
    count(attempt.llm_calls, "call"),
    spend(attempt),
    check && CHECKS[check],
  ];
  return (
    <section class="attempt" aria-label={`Attempt ${number}`} data-chosen={chosen}>
      <header>
        <h3>
          Attempt {number}
          {chosen && (
            <span class="tag" data-tone="busy">
              chosen
            </span>
          )}
          <span class="status" data-tone={tone}>
            {rank && !attempt.error ? `Rank ${rank}` : status}
          </span>
        </h3>
        <small title={tokens(attempt.total_tokens)}>{facts.filter(Boolean).join(" · ")}</small>
        {canChoose && chosen && session.pending?.kind === "review" && (
          <a class="button primary" href={linkTo(session.id, "changes")}>
            Review the changes <ArrowRight />
          </a>
        )}
        {canChoose && !chosen && attempt.status === "finished" && (
          <button type="button" class="button" disabled={choosing.busy || isWorking(session)} onClick={onChoose}>
            {isWanted && choosing.busy && <Spinner />} {attempt.files[0] ? "Review" : "Take"} this one instead
          </button>
        )}
        {isWanted && <Problem error={choosing.error} />}
      </header>
      <div>
        {evidence && <EvidenceView evidence={evidence} passes={check === "passed"} />}
        {reasons.map((reason) => (
          <Markdown key={reason} text={reason} />
        ))}
      </div>
      <div>
        {report && (
          <Disclosure class="settled" summary="Its own report" openByDefault={report.length <= MAX_OPEN_CHARS.report}>
            {() => <Markdown text={report} />}
          </Disclosure>
        )}
      </div>
      <Diff attempt={attempt} />
    </section>
  );
}

function statusOf({ status }: Attempt, session: Session): [Tone, string] {
  if (status === "working") return isWorking(session) ? ["busy", "Working"] : ["plain", "Paused"];
  return status === "finished" ? ["plain", "Finished"] : ["bad", "Did not finish"];
}

function Diff({ attempt }: { attempt: Attempt }): VNode {
  const { diff, files } = attempt;
  const rows = useMemo(() => rowsByPath(attempt), [diff, files.length]);
  const isShort = diff.length <= MAX_OPEN_CHARS.diff;
  return (
    <div>
      {files.length > 0 && (
        <p class="eyebrow">
          <Total files={files} />
        </p>
      )}
      {files.map((file) => (
        <FileDiff key={file.path} file={file} rows={rows.get(file.path)} eager={isShort} openByDefault={isShort} />
      ))}
    </div>
  );
}
