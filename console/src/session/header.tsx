import { Square, StepForward, Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { BackLink } from "../shell/back-link.tsx";
import { go, linkTo, SESSION_LIST, type View } from "../shell/route.ts";
import { AutoContinue } from "../ui/controls.tsx";
import { count, spend, tokens } from "../ui/format.ts";
import { useAction } from "../ui/state/async.ts";
import { forget } from "../ui/state/stored.ts";
import { Problem } from "../ui/states.tsx";
import { isFinished, isWorking, StatusBadge } from "../ui/status.tsx";
import type { SessionProps } from "./live-session.ts";
import { Origins } from "./origins.tsx";

const TABS: { view: View; label: string; key?: string }[] = [
  { view: "chat", label: "Chat", key: "1" },
  { view: "steps", label: "Steps" },
  { view: "changes", label: "Changes", key: "2" },
  { view: "artifacts", label: "Artifacts", key: "3" },
  { view: "process", label: "Process", key: "4" },
  { view: "attempts", label: "Attempts", key: "5" },
];

export function Header({
  live,
  session,
  view,
  onListChanged,
}: SessionProps & { view: View; onListChanged(): void }): VNode {
  const offline = live.outage.value !== undefined;
  const { busy, error, run } = useAction(offline);
  const stopping = useAction(offline);
  const offered: Partial<Record<View, boolean>> = {
    process: live.transcript.hasProcess.value,
    attempts: live.transcript.hasAttempts.value,
  };

  async function stop(): Promise<void> {
    if (!session.pending || confirm("Stop the session, and close the request that is waiting for you?"))
      await live.stop();
  }

  async function remove(): Promise<void> {
    if (!confirm("Delete this session, and its changes that you have not approved?")) return;
    await live.api.delete();
    forget(`draft/${session.id}/`);
    onListChanged();
    go(SESSION_LIST);
  }

  return (
    <header class="session-header">
      <div class="session-title">
        <BackLink />
        <div>
          <h1 class="truncated" title={session.title}>
            {session.title || session.model}
          </h1>
          <p>
            <span role="status">
              <StatusBadge session={session} />
            </span>
            <span>{session.model}</span>
            <span>{session.workspace}</span>
            <span>{count(session.step, "step")}</span>
            <span title={tokens(session.usage.total_tokens)}>{spend(session.usage)}</span>
          </p>
        </div>
        <button type="button" class="button quiet icon" title="Delete the session" onClick={() => stopping.run(remove)}>
          <Trash2 />
        </button>
      </div>
      <div class="controls">
        <AutoContinue on={live.auto} onChange={(on) => run(() => live.setAuto(on))} />
        <button
          type="button"
          class="button"
          disabled={isFinished(session) || stopping.busy}
          title="Interrupt the work. A new message reopens the session"
          onClick={() => stopping.run(stop)}
        >
          <Square /> Stop
        </button>
        <button
          type="button"
          class="button primary"
          aria-keyshortcuts="c"
          disabled={busy || session.status !== "ready" || isWorking(session)}
          onClick={() => run(() => live.advance())}
        >
          <StepForward /> Continue
        </button>
      </div>
      <Origins session={session} />
      <nav class="tabs" aria-label="Views">
        {TABS.filter((tab) => offered[tab.view] ?? true).map((tab) => (
          <a
            key={tab.view}
            href={linkTo(session.id, tab.view)}
            data-view={tab.view}
            data-waiting={tab.view === (session.pending?.kind === "review" ? "changes" : session.pending && "chat")}
            aria-current={tab.view === view && "page"}
            aria-keyshortcuts={tab.key}
          >
            {tab.label}
          </a>
        ))}
      </nav>
      {!offline && <Problem error={error ?? stopping.error} />}
    </header>
  );
}
