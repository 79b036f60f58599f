import { Keyboard, LogOut, Plus, SunMoon } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Session } from "../api/types.ts";
import { age, spend } from "../ui/format.ts";
import { Loaded } from "../ui/states.tsx";
import { isFinished, StatusBadge } from "../ui/status.tsx";
import logo from "./logo.svg";
import { linkTo, NEW_SESSION } from "./route.ts";
import type { SessionList } from "./session-list.ts";
import { SHORTCUTS_ID } from "./shortcuts.tsx";
import { signOut } from "./sign-in.tsx";
import { switchTheme } from "./theme.ts";

const GROUPS = ["Needs you", "In progress", "Finished"] as const;

function groupOf(session: Session): (typeof GROUPS)[number] {
  if (session.pending) return "Needs you";
  return isFinished(session) ? "Finished" : "In progress";
}

export function Sidebar({ list, current }: { list: SessionList; current: string | undefined }): VNode {
  const page = list.loaded.value;
  const waiting = page?.data.filter(({ pending }) => pending).length;
  useEffect(() => {
    document.title = waiting ? `(${waiting}) Baton` : "Baton";
  }, [waiting]);

  return (
    <aside class="sidebar">
      <header>
        <img src={logo} alt="" />
        <strong>Baton</strong>
        <a class="button small" href={NEW_SESSION} aria-keyshortcuts="n">
          <Plus /> New session
        </a>
      </header>
      <nav aria-label="Sessions">
        <Loaded resource={{ value: page, error: list.error.value, reload: list.refresh }} what="sessions">
          {({ data }) => <Groups sessions={data} current={current} />}
        </Loaded>
        {page?.has_more && (
          <button type="button" class="button quiet" onClick={() => list.showOlder()}>
            Show older sessions
          </button>
        )}
      </nav>
      <footer>
        <button type="button" class="button quiet icon" title="Switch light and dark" onClick={switchTheme}>
          <SunMoon />
        </button>
        <button type="button" class="button quiet icon" title="Keys" popovertarget={SHORTCUTS_ID} aria-keyshortcuts="?">
          <Keyboard />
        </button>
        <button type="button" class="button quiet" onClick={signOut}>
          <LogOut /> Sign out
        </button>
      </footer>
    </aside>
  );
}

function Groups({ sessions, current }: { sessions: Session[]; current: string | undefined }): VNode {
  if (sessions.length === 0) return <p class="hint">No sessions yet. Those that you start are listed here.</p>;
  const groups = GROUPS.map((name) => ({ name, members: sessions.filter((session) => groupOf(session) === name) }));
  const order = groups.flatMap(({ members }) => members.map(({ id }) => id));
  const at = current ? order.indexOf(current) : -1;
  const shortcutTo = (id: string): string | undefined =>
    id === order[at + 1] ? "j" : id === order[at - 1] ? "k" : undefined;
  return (
    <>
      {groups
        .filter(({ members }) => members.length > 0)
        .map(({ name, members }) => (
          <section key={name} aria-label={name}>
            <h2 class="eyebrow">
              {name} <span>{members.length}</span>
            </h2>
            {members.map((session) => (
              <a
                key={session.id}
                class="session-link"
                href={linkTo(session.id)}
                aria-current={session.id === current && "page"}
                aria-keyshortcuts={shortcutTo(session.id)}
              >
                <span class="truncated" title={`${session.model} in ${session.workspace}`}>
                  {session.title || session.model}
                </span>
                <small>
                  <StatusBadge session={session} />
                  {spend(session.usage)} · {age(session.created_at)}
                </small>
              </a>
            ))}
          </section>
        ))}
    </>
  );
}
