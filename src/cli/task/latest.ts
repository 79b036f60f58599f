// Which sessions are this repository's. A workspace's name cannot say: every repository in which Baton starts by itself
// is `default`, and they share one database. So the terminal labels each session that it starts.

import { Failure } from "../../lib/failure.ts";
import { tail } from "../../lib/text.ts";
import type { SessionView } from "../../sessions/index.ts";
import type { WorkspaceView } from "../../workspace/index.ts";
import { type CheckOffer, type ConnectFlags, type Connection, connections } from "../connect.ts";

const LABEL = "baton.repository";
const MAX_LABEL_CHARS = 512;

export const LOCKED = "Another Baton is using the embedded database, so the sessions in it cannot be seen from here.";

function repositoryOf({ git, path, name }: WorkspaceView): string {
  return tail(git ?? path ?? name, MAX_LABEL_CHARS);
}

/** The `metadata` of a new session. */
export function labelsFor(workspace: WorkspaceView): Record<string, string> {
  return { [LABEL]: repositoryOf(workspace) };
}

/** False if the session is known to be another repository's. */
export function mayBelong(session: SessionView, workspace: WorkspaceView): boolean {
  const own = repositoryOf(workspace);
  return session.workspace === workspace.name && (session.metadata?.[LABEL] ?? own) === own;
}

/** The last session that a terminal started in this repository, on whichever server has it. */
export async function connectToLatest(
  flags: ConnectFlags,
  offer?: CheckOffer,
): Promise<Connection & { session: SessionView }> {
  let best: (Connection & { session: SessionView }) | undefined;
  let isLocked = false;
  for await (const connection of connections(flags, offer)) {
    if (connection === "locked") {
      isLocked = true;
      continue;
    }
    const session = await latestIn(connection);
    const isNewer = session && (!best || session.created_at > best.session.created_at);
    await (isNewer ? best : connection)?.close();
    if (isNewer) best = { ...connection, session };
  }
  if (best) return isLocked ? { ...best, warnings: [...best.warnings, LOCKED] } : best;
  const why = isLocked ? LOCKED : "Look for one with `baton sessions`, and name it with --session.";
  throw new Failure("session_not_found", `Found no session to continue. ${why}`);
}

async function latestIn({ client, workspace }: Connection): Promise<SessionView | undefined> {
  const own = repositoryOf(workspace);
  for await (const session of client.sessions({ workspace: workspace.name, [`metadata[${LABEL}]`]: own }))
    if (session.metadata?.[LABEL] === own && mayBelong(session, workspace)) return session;
  return undefined;
}
