import type { VNode } from "preact";
import { catalogue } from "../api/client.ts";
import { useResource } from "../ui/state/async.ts";
import type { Filter, SessionList } from "./session-list.ts";

const STATES: Record<string, Pick<Filter, "status" | "pending">> = {
  "Any status": { status: "", pending: "" },
  "Needs you": { status: "", pending: "true" },
  "In progress": { status: "ready,running,waiting", pending: "false" },
  Completed: { status: "completed", pending: "" },
  Failed: { status: "failed", pending: "" },
  Stopped: { status: "cancelled", pending: "" },
};

export function Filters({ list, onLeave }: { list: SessionList; onLeave(): void }): VNode {
  const { q = "", workspace = "" } = list.filter.value;
  const configured = useResource(catalogue.workspaces).value?.map(({ name }) => name) ?? [];
  // A pattern stands for many repositories, whose names only their sessions have.
  const inUse = list.loaded.value?.data.map((session) => session.workspace) ?? [];
  const workspaces = [...new Set([...configured, ...inUse, workspace])].filter((name) => name && !name.endsWith("*"));

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing || (event.key !== "ArrowDown" && event.key !== "Enter")) return;
    event.preventDefault();
    onLeave();
  }

  return (
    <search class="filters">
      <input
        type="search"
        aria-label="Search the list"
        aria-keyshortcuts="f"
        placeholder="Search sessions"
        maxLength={500}
        value={q}
        onClick={({ currentTarget }) => currentTarget.focus()}
        onInput={({ currentTarget }) => list.narrow({ q: currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <select
        aria-label="List by status"
        onChange={({ currentTarget }) => list.narrow(STATES[currentTarget.value] ?? {})}
      >
        {Object.keys(STATES).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      {(workspaces.length > 1 || workspace) && (
        <select
          aria-label="List by repository"
          value={workspace}
          onChange={({ currentTarget }) => list.narrow({ workspace: currentTarget.value })}
        >
          <option value="">Anywhere</option>
          {workspaces.sort().map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
    </search>
  );
}
