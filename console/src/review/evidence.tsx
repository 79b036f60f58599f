import { Check, CircleHelp, FlaskConical, Minus, ShieldAlert, ShieldCheck, X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { inert } from "../../../src/lib/showing/inert.ts";
import type { Evidence, Trial } from "../api/types.ts";
import { Code } from "../ui/code.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { withoutColours } from "../ui/format.ts";
import { useAction } from "../ui/state/async.ts";
import { Problem, Spinner } from "../ui/states.tsx";
import { FIELDS, type Field, findingOf, hasRunsLeft, toneOf } from "./findings.ts";

const ICONS = { good: Check, bad: X, attention: CircleHelp, busy: Minus, plain: Minus };

/** What each run of a field was made on. A second one is the control. */
const SUBJECTS: Record<Field, string> = {
  check_on_base: "Before the change",
  new_tests: "Old code, new tests",
  old_tests: "New code, old tests",
  old_check: "New code, old check",
};

interface Props {
  evidence: Evidence;
  /** Whether the check passes on the change itself. */
  passes: boolean;
  /** Makes the runs that are left, where that can be done. */
  finish?(): Promise<unknown>;
}

export function EvidenceView({ evidence, passes, finish }: Props): VNode {
  const tone = toneOf(evidence, passes);
  return (
    <div class="evidence">
      <p class="callout" data-tone={tone}>
        {tone === "good" ? <ShieldCheck /> : <ShieldAlert />} <span>{evidence.summary}</span>
      </p>
      {finish && hasRunsLeft(evidence, passes) && <RunButton work={finish}>Finish the runs</RunButton>}
      <Disclosure class="settled" summary="How this is known">
        {() => FIELDS.map((field) => <Finding key={field} evidence={evidence} field={field} />)}
      </Disclosure>
    </div>
  );
}

function Finding({ evidence, field }: { evidence: Evidence; field: Field }): VNode {
  const [tone, text] = findingOf(evidence, field);
  const Icon = ICONS[tone];
  return (
    <div class="finding">
      <p>
        <span data-tone={tone}>
          <Icon />
        </span>
        <span>
          {text} <small>{evidence.why[field]}</small>
        </span>
      </p>
      {evidence.runs
        .filter((run) => run.for === field)
        .map((run, index) => (
          <TrialView key={index} title={index === 0 ? SUBJECTS[field] : "A fresh copy of the change"} trial={run} />
        ))}
    </div>
  );
}

/** It has no colour, because a run that fails can be good news, as that of new tests on old code is. */
export function TrialView({
  title,
  trial: { command, exit_code, tree, output },
}: {
  title: string;
  trial: Trial;
}): VNode {
  const summary = (
    <>
      <FlaskConical />
      <span>{title}</span>
      <small>exit {exit_code}</small>
    </>
  );
  return (
    <Disclosure class="call trial" summary={summary}>
      {() => (
        <>
          <dl class="arguments">
            <dt>command</dt>
            <dd>
              <Code text={command} />
            </dd>
            <dt>tree</dt>
            <dd>
              <Code text={tree} />
            </dd>
          </dl>
          <div class="output">
            <CheckOutput text={output} />
          </div>
        </>
      )}
    </Disclosure>
  );
}

export function CheckOutput({ text }: { text: string }): VNode {
  return <Code text={inert(withoutColours(text).replaceAll("\r\n", "\n")) || "It printed nothing."} />;
}

/** Starts runs of the check, which can take minutes. */
export function RunButton({ work, children }: { work(): Promise<unknown>; children: ComponentChildren }): VNode {
  const { busy, error, run } = useAction();
  return (
    <>
      <button type="button" class="button small" disabled={busy} onClick={() => run(work)}>
        {busy ? <Spinner /> : <FlaskConical />} {children}
      </button>
      <Problem error={error} />
    </>
  );
}
