// What news from a forge does to sessions. Any of it may be delivered twice, or cut short by a crash and run again.

import { createHash } from "node:crypto";
import { fenced } from "../../lib/showing/markdown.ts";
import { clip, tail } from "../../lib/text.ts";
import { type Caller, leaveBranch, type Sessions, SYSTEM } from "../../sessions/index.ts";
import type { Forge, News, Remark } from "./forge.ts";
import type { ForgeSettings } from "./settings.ts";
import { addressedIn, DECIDED_ON_FORGE } from "./text.ts";
import { noteSeen, roundsOf, saveThread, type Thread, threadAt, unseen } from "./threads.ts";

const MAX_TEXT_CHARS = 20_000;
const MAX_HUNK_CHARS = 1_000;
const MAX_EARLIER_COMMENTS = 20;
const MAX_COMMENT_CHARS = 4_000;
const MAX_REMARKS = 100;

/** One workspace and its forge. */
export interface Link {
  sessions: Sessions;
  workspace: string;
  settings: ForgeSettings;
  forge: Forge;
  /** The key that owns the sessions which the forge starts. */
  caller: Caller;
  /** Has a session's comment brought up to date. */
  touch(session: number): Promise<void>;
}

type Of<Kind> = Extract<News, { kind: Kind }>;

export async function hear(link: Link, news: News): Promise<void> {
  const { database } = link.sessions.services;
  if ((await unseen(database, link.workspace, [news.key])).size === 0) return;
  const live = await threadAt(database, link.workspace, news);
  if (news.kind === "comment") await hearComment(link, news, live);
  else if (live && news.kind === "review") await hearReview(link, news, live);
  else if (live && news.kind === "failure") await hearFailure(link, news, live);
  else if (live && news.kind === "closed") await end(link, news, live);
}

async function hearComment(link: Link, news: Of<"comment">, thread: Thread | undefined): Promise<void> {
  const { sessions, forge, workspace } = link;
  const { author, key, vouched } = news;
  const login = await forge.login();
  const words = author === login ? undefined : addressedIn(news.text, login);
  if (words === undefined) return;
  if (!(await forge.mayWrite(author, vouched)))
    return sessions.services.logger.info(
      { workspace, author },
      "a mention was ignored, since its author is not known to have write access",
    );
  if (!thread) return start(link, news, clip(words, MAX_TEXT_CHARS));

  const { pending } = await sessions.get(thread.address, SYSTEM);
  const word = /^(approve|reject|stop)\p{P}*$/iu.exec(words)?.[1]?.toLowerCase();
  if (word === "stop") await sessions.cancel(thread.address, SYSTEM, "immediate");
  else if (pending && DECIDED_ON_FORGE.includes(pending.kind)) {
    const answer = word
      ? ({ decision: word === "approve" ? "approve" : "reject" } as const)
      : ({ decision: "reply", text: words } as const);
    // Noted first: a repeat would answer whatever is asked next.
    await noteSeen(sessions.services.database, workspace, [key], thread.session);
    await sessions.answer(thread.address, SYSTEM, pending.id, answer);
  } else if (!word || pending?.kind === "question")
    return tell(link, thread, [key], "comment", { author, words: clip(words, MAX_TEXT_CHARS) });
  await noteSeen(sessions.services.database, workspace, [key], thread.session);
}

async function start(link: Link, { key, number, author }: Of<"comment">, words: string): Promise<void> {
  const { sessions, forge, workspace, settings, caller } = link;
  const { services } = sessions;
  const [issue, comments, login] = [await forge.issue(number), await forge.comments(number), await forge.login()];
  const own = comments.findIndex(({ id }) => key === `comment ${id}`);
  const earlier = comments
    .slice(0, Math.max(own, 0))
    .filter((it) => it.author !== login)
    .slice(-MAX_EARLIER_COMMENTS);
  const isByUrl = services.workspaces.get(workspace)?.portable !== undefined;
  const content = services.prompts.render("forge/task", {
    ...{
      author,
      words,
      number,
      isPull: issue.isPull,
      opener: issue.author,
      isPushedUnread: settings.review === "pull_request",
      isElsewhere: issue.isPull && !(issue.branch && isByUrl),
    },
    issue: fenced(clip(`${issue.title}\n\n${issue.text}`, MAX_TEXT_CHARS)),
    comments: earlier.map((it) => ({ author: it.author, text: fenced(clip(it.text, MAX_COMMENT_CHARS)) })),
  });
  const lease = await sessions.create(undefined, caller, {
    program: settings.model,
    workspace,
    base: isByUrl ? issue.branch : undefined,
    title: `#${number} ${issue.title}`,
    brief: {},
    history: [{ role: "user", content, via: "forge" }],
    budget: {},
    given: { fields: {}, conversational: true },
  });
  // One write. If another replica is starting a session here too, one of the two fails, and its retry finds the other's.
  lease.attach((sql) => saveThread(sql, lease.row, { issue: number }));
  lease.attach((sql) => noteSeen(sql, workspace, [key], lease.row.key));
  lease.add({ kind: "background", background: {} });
  await sessions.release(lease);
}

/** A review's webhook may not say what is in it, so every remark that has not been heard is. */
async function hearReview(link: Link, { number }: Of<"review">, thread: Thread): Promise<void> {
  const { sessions, forge, workspace } = link;
  if ((thread.pull ?? number) !== number || (thread.issue === number && thread.pull !== number)) return;
  const [all, login] = [await forge.remarks(number), await forge.login()];
  const fresh = await unseen(
    sessions.services.database,
    workspace,
    all.map(({ key }) => key),
  );
  const writers = new Map<string, boolean>();
  const remarks: Remark[] = [];
  for (const remark of all.filter((it) => fresh.has(it.key) && it.author !== login && it.text.trim())) {
    if (!writers.get(remark.author)) writers.set(remark.author, await forge.mayWrite(remark.author, remark.vouched));
    if (writers.get(remark.author) && remarks.length < MAX_REMARKS) remarks.push(remark);
  }
  const isCalled = remarks.some(({ text }) => addressedIn(text, login) !== undefined);
  if (!isCalled && !remarks.some(({ place, asksForChanges }) => place || asksForChanges)) return;

  const keys = remarks.map(({ key }) => key);
  const shown = remarks.map(({ author, text, place }) => ({
    author,
    text: clip(addressedIn(text, login) ?? text, MAX_COMMENT_CHARS),
    place: place ? `${place.path}${place.line ? `:${place.line}` : ""}` : "",
    hunk: place?.hunk ? fenced(tail(place.hunk, MAX_HUNK_CHARS), "diff") : "",
  }));
  await tell(link, thread, keys, "review", { remarks: shown }, isCalled ? undefined : keys[0]);
}

/** Only Baton's latest commit is found, and all of its failures are one round. */
function hearFailure(link: Link, { key, commit, check, details }: Of<"failure">, thread: Thread): Promise<void> {
  return tell(
    link,
    thread,
    [key],
    "failure",
    { commit, report: fenced(clip(`${check}\n${details}`, MAX_COMMENT_CHARS)) },
    commit,
  );
}

/** Gives the session a message, unless that would be one automatic `round` too many. */
export async function tell(
  link: Link,
  thread: Thread,
  keys: string[],
  prompt: string,
  values: object,
  round?: string,
): Promise<void> {
  const { sessions, workspace, settings } = link;
  const { database, prompts } = sessions.services;
  const rounds = round === undefined ? [] : [...new Set([...(await roundsOf(database, thread.session)), round])];
  if (round === undefined || rounds.indexOf(round) < settings.max_rounds) {
    const id = createHash("sha256").update(keys.join()).digest("hex");
    await sessions.say(thread.address, SYSTEM, prompts.render(`forge/${prompt}`, values), id, { from: "forge" });
  }
  await link.touch(thread.session);
  await noteSeen(database, workspace, keys, thread.session, round);
}

/** An issue that is closed while its pull request is open ends nothing. */
async function end(link: Link, { key, number }: Of<"closed">, thread: Thread): Promise<void> {
  const { sessions, workspace } = link;
  if ((thread.pull ?? number) !== number) return;
  await sessions.cancel(thread.address, SYSTEM, "immediate");
  await sessions.holding(thread.address, SYSTEM, (lease) => {
    leaveBranch(lease);
    lease.attach((sql) => saveThread(sql, lease.row, { ended: true }));
    lease.attach((sql) => noteSeen(sql, workspace, [key]));
  });
  await link.touch(thread.session);
}
