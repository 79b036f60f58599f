import { Hourglass } from "lucide-preact";
import type { VNode } from "preact";
import { inert } from "../../../src/lib/showing/inert.ts";
import { useAction } from "../ui/state/async.ts";
import { draft } from "../ui/state/drafts.ts";
import { Problem } from "../ui/states.tsx";
import { TextBox } from "../ui/text-box.tsx";
import type { LiveSession, SessionProps } from "./live-session.ts";

/** The signals that a card waits for. Another system usually sends them, and the user may do so in its place. */
export function AwaitedSignals({ live, session }: SessionProps): VNode {
  return (
    <>
      {session.awaited_signals?.map((name) => (
        <Signal key={name} live={live} name={name} />
      ))}
    </>
  );
}

function Signal({ live, name }: { live: LiveSession; name: string }): VNode {
  const text = draft(`${live.id}/signal/${name}`, "");
  const { busy, error, run } = useAction();
  async function send(): Promise<void> {
    await live.decide(live.api.signal(name, payloadOf(text.value)));
    text.value = "";
  }
  return (
    <section class="request" aria-label={`The signal ${name}`}>
      <h2>
        <Hourglass />
        <span>
          Waiting for the signal <code>{inert(name)}</code>
        </span>
      </h2>
      <TextBox text={text} label="What it carries, as JSON or text (optional)" />
      <Problem error={error} />
      <div class="buttons">
        <button type="button" class="button" disabled={busy} onClick={() => run(send)}>
          Send the signal
        </button>
      </div>
    </section>
  );
}

function payloadOf(text: string): unknown {
  try {
    return JSON.parse(text, (_, value: unknown) => {
      if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
        throw new RangeError("A number this large would be rounded. Put it in quotes.");
      return value;
    });
  } catch (error) {
    if (error instanceof RangeError) throw error;
    return text.trim() ? text : null;
  }
}
