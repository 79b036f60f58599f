import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { apiKey } from "../api/http.ts";
import { SessionPage } from "../session/page.tsx";
import { NewSession } from "../start/new-session.tsx";
import { route } from "./route.ts";
import { SessionList } from "./session-list.ts";
import { Shortcuts } from "./shortcuts.tsx";
import { Sidebar } from "./sidebar.tsx";
import { SignIn } from "./sign-in.tsx";

export function App(): VNode {
  return apiKey.value ? <Console key={apiKey.value} /> : <SignIn />;
}

function Console(): VNode {
  const list = useMemo(() => new SessionList(), []);
  useEffect(() => list.watch(), [list]);
  const at = route.value;
  return (
    <div class="console" data-page={at.page}>
      <button
        type="button"
        class="button skip"
        onClick={() => document.querySelector<HTMLElement>("main :is(a[aria-keyshortcuts], textarea)")?.focus()}
      >
        Skip the list of sessions
      </button>
      <Sidebar list={list} current={at.page === "session" ? at.id : undefined} />
      {at.page === "session" ? (
        <SessionPage key={at.id} id={at.id} view={at.view} list={list} />
      ) : (
        <NewSession onStarted={list.refresh} />
      )}
      <Shortcuts />
    </div>
  );
}
