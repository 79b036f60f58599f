import { Failure } from "../../lib/failure.ts";
import { inert } from "../../lib/showing/inert.ts";
import { oneLine } from "../../lib/text.ts";
import { type SessionView, statusSchema } from "../../sessions/index.ts";
import { type ConnectFlags, type Connection, connections } from "../connect.ts";
import { withoutFiles } from "../terminal/attachments.ts";
import { painted } from "../terminal/paint.ts";
import { fitted } from "../terminal/wrap.ts";
import { LOCKED, mayBelong } from "./latest.ts";

const MAX_TITLE_CHARS = 120;
const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
] as const;

export interface SessionsFlags extends ConnectFlags {
  search?: string;
  status?: string;
  all?: boolean;
  limit: string;
}

/** `baton sessions`. */
export async function listSessions(flags: SessionsFlags): Promise<void> {
  if (!/^[1-9]\d*$/.test(flags.limit)) throw new Failure("invalid_request", "--limit needs a number from 1.");
  if (flags.status?.split(",").some((status) => !statusSchema.safeParse(status).success))
    throw new Failure("invalid_request", `--status needs one of: ${statusSchema.options.join(", ")}.`);
  // Servers that share a Postgres have the same sessions.
  const found = new Map<string, SessionView>();
  let isLocked = false;
  for await (const connection of connections({ ...flags, continue: true })) {
    if (connection === "locked") isLocked = true;
    else for (const it of await newestIn(connection, flags).finally(connection.close)) found.set(it.id, it);
  }
  if (isLocked && found.size === 0) throw new Failure("database_locked", LOCKED);
  if (isLocked) console.error(`! ${LOCKED}`);
  const sessions = [...found.values()].sort((a, b) => b.created_at.localeCompare(a.created_at));
  const shown = sessions.slice(0, Number(flags.limit));
  const more = sessions.length > shown.length ? [painted("dim", "There are more. Raise --limit to see them.")] : [];
  const lines = shown[0] ? [...shown.map(entryFor), ...more] : ["No sessions were found."];
  process.stdout.write(`${flags.json ? JSON.stringify(shown) : fitted(lines.join("\n"), process.stdout)}\n`, () =>
    process.exit(0),
  );
}

/** One more than the limit, if there are more. */
async function newestIn({ client, workspace }: Connection, flags: SessionsFlags): Promise<SessionView[]> {
  const { search, status, all, limit } = flags;
  const sessions: SessionView[] = [];
  for await (const session of client.sessions({ q: search, status, workspace: all ? undefined : workspace.name })) {
    if (all || mayBelong(session, workspace)) sessions.push(session);
    if (sessions.length > Number(limit)) break;
  }
  return sessions;
}

/** On two lines, so that a narrow terminal breaks no id. */
function entryFor({ id, status, title, created_at }: SessionView): string {
  const style = status.startsWith("needs_") ? "yellow" : status === "failed" ? "red" : "dim";
  const task = inert(oneLine(withoutFiles(title), MAX_TITLE_CHARS));
  return `${inert(id)}  ${painted(style, status)}\n  ${task}  ${painted("dim", `(${ageOf(created_at)})`)}`;
}

function ageOf(time: string): string {
  const age = Date.now() - Date.parse(time);
  const [unit, ms] = UNITS.find(([, length]) => age >= length) ?? [];
  return ms ? `${Math.floor(age / ms)} ${unit} ago` : "just now";
}
