import { useSignal } from "@preact/signals";
import { Check, Clock, X } from "lucide-preact";
import { Fragment, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { inert } from "../../../src/lib/showing/inert.ts";
import type { SessionApi } from "../api/client.ts";
import { Code, languageOf } from "../ui/code.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { asText, withoutColours } from "../ui/format.ts";
import { Path } from "../ui/path.tsx";
import { useAction } from "../ui/state/async.ts";
import { Problem, Spinner } from "../ui/states.tsx";
import { Tail } from "../ui/tail.tsx";
import { editOf } from "./edit.ts";
import { EditCounts, EditView } from "./edit-view.tsx";
import type { Call } from "./steps.ts";
import { describeCall } from "./wording.ts";

const FILE_CONTENTS = ["file_text", "old_str", "new_str"];

export function CallView({ call, api, running }: { call: Call; api: SessionApi; running: boolean }): VNode {
  const { verb, subject, routine } = describeCall(call.event);
  const result = call.result.value;
  const edit = useMemo(() => editOf(call.event), [call]);
  const summary = (
    <>
      <span data-tone={result && (result.ok ? "good" : "bad")}>
        {result ? (
          result.ok ? (
            <Check aria-label="Succeeded" />
          ) : (
            <X aria-label="Failed" />
          )
        ) : running ? (
          <Spinner />
        ) : (
          <Clock />
        )}
      </span>
      <strong>{verb}</strong>
      <code class="truncated">{subject === call.event.args.path ? <Path text={inert(subject)} /> : subject}</code>
      {edit?.isExact && result?.ok && <EditCounts edit={edit} />}
      {Boolean(result?.exit_code) && <small data-tone="bad">exit {result?.exit_code}</small>}
    </>
  );
  return (
    <Disclosure class="call" summary={summary} openByDefault={!routine || result?.ok === false}>
      {() => (
        <>
          {edit ? (
            <EditView edit={edit} failed={result?.ok === false} />
          ) : (
            !isWhollyIn(subject, call.event.args) && <Arguments args={call.event.args} />
          )}
          {!(edit?.isExact && result?.ok) && <Output call={call} api={api} />}
        </>
      )}
    </Disclosure>
  );
}

/** Whether the call's line already shows all of its arguments. */
function isWhollyIn(subject: string, args: Record<string, unknown>): boolean {
  return /^.{0,40}$/.test(subject) && Object.values(args).every((value) => value === subject);
}

export function Arguments({ args }: { args: Record<string, unknown> }): VNode {
  const language = typeof args.path === "string" ? languageOf(args.path) : undefined;
  return (
    <dl class="arguments">
      {Object.entries(args).map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>
            <Code text={inert(asText(value))} language={FILE_CONTENTS.includes(name) ? language : undefined} />
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

function Output({ call, api }: { call: Call; api: SessionApi }): VNode | null {
  const whole = useSignal<string>();
  const { busy, error, run } = useAction();
  const result = call.result.value;
  const text = withoutColours(whole.value ?? result?.output ?? call.output.value);
  const clipped = whole.value === undefined ? result?.output_id : undefined;
  if (!text) return null;
  if (!result) {
    return (
      <Tail class="output">
        <Code text={text} />
      </Tail>
    );
  }
  async function showAll(id: string): Promise<void> {
    whole.value = await api.output(id);
  }
  return (
    <>
      <div class="output">
        <Code text={text} />
      </div>
      {clipped && (
        <button type="button" class="button quiet small" disabled={busy} onClick={() => run(() => showAll(clipped))}>
          Show the whole output
        </button>
      )}
      <Problem error={error} />
    </>
  );
}
