import { realpath } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { Failure } from "../../lib/failure.ts";
import { clip } from "../../lib/text.ts";
import { isAtOrUnder, statOf } from "../disk.ts";
import { type EditAction, edit } from "../edit/editor.ts";
import { search } from "../edit/search.ts";
import { confine } from "../paths.ts";
import { listFiles, MAX_DIFF_BYTES, patchBetween } from "../store/diff.ts";
import { addHolds, objectsOf } from "../store/holds.ts";
import { commitAt } from "../store/repository.ts";
import type { Store } from "../store/store.ts";
import { diffTrees, editTree } from "../store/trees.ts";
import { type Action, type ActionResult, type Checkout, type Live, SCRATCHPAD } from "../types.ts";
import { jobFor, type Site, setUp } from "./commands.ts";
import { viewDependency } from "./dependency-view.ts";
import { Directory } from "./directory.ts";
import { mindingJobs } from "./stale-jobs.ts";
import { warningOf } from "./submodules.ts";
import { looksSecret } from "./withheld.ts";

const NO_CHANGES = "No changes.";

type ActionOf<Kind extends Action["kind"]> = Extract<Action, { kind: Kind }>;

export async function act(site: Site, checkout: Checkout, action: Action, live?: Live): Promise<ActionResult> {
  live?.signal?.throwIfAborted();
  try {
    await site.store.hold(checkout.id, objectsOf(checkout));
    const directory = new Directory(site, checkout);
    return await mindingJobs(site, directory, action, () => perform(site, directory, action, live));
  } catch (error) {
    if (!(error instanceof Failure && error.code === "bad_path")) throw error;
    return { ok: false, output: error.message, tree: checkout.tree };
  }
}

async function perform(site: Site, directory: Directory, action: Action, live?: Live): Promise<ActionResult> {
  const { tree } = directory.checkout;
  const signal = live?.signal;
  site.background.touch(directory.stateDir);
  switch (action.kind) {
    case "view":
      await directory.prepare(signal, action.path);
      return (await viewDependency(site, directory, action, signal)) ?? view(site.store, directory, action);
    case "job": {
      if (action.stop) await site.background.stop(directory.stateDir, action.id);
      await directory.noteJobsEnded();
      const waitMs = (action.waitSeconds ?? 0) * 1000;
      return { ...(await site.background.read(directory.stateDir, action.id, waitMs, signal)), tree };
    }
    case "fetch": {
      const { network } = site.settings;
      if (network === false) return { ok: false, output: "The workspace's `network` is false in baton.yaml.", tree };
      const hosts = [...(network === true ? [] : network), ...(action.hosts ?? [])];
      const { fetchPage } = await import("../network/fetch.ts");
      return { ...(await fetchPage(action.url, hosts, network === true, signal)), tree };
    }
    case "search":
      await directory.prepare(signal);
      return { ...(await search(directory.files, action, live, await hiddenFromSearch(directory))), tree };
    case "status":
      await site.store.use(() => site.store.requireTrees(directory.checkout));
      return {
        ok: true,
        output: (await status(site.store, directory.checkout)) + (await usersStatus(site.store, directory.checkout)),
        tree,
      };
    case "diff":
      await directory.prepare(signal);
      return { ok: true, output: await site.store.use(() => diff(site.store, directory, action)), tree };
    case "restore":
      await directory.prepare(signal);
      return site.store.use(() => restore(site.store, directory, action.path));
    case "create":
    case "replace":
    case "insert":
    case "delete":
      return write(directory, () => change(directory, action), signal);
    case "add":
      return directory.write(() => add(site.store, directory, action.path), signal);
    case "shell":
      return write(directory, () => shell(site, directory, action, live), signal);
  }
}

/** Runs an action that writes, and tells the agent and the user what it changed in submodules. */
function write(directory: Directory, work: () => Promise<ActionResult>, signal?: AbortSignal): Promise<ActionResult> {
  return directory.write(async () => {
    const before = await directory.submoduleEdits();
    const result = await work();
    const edited = [...(await directory.submoduleEdits())].filter(([path, stamp]) => before.get(path) !== stamp);
    if (edited.length === 0) return result;
    const message = warningOf(edited.map(([path]) => path));
    const note = `[Baton] ${message} If the task needs that change, tell the user what to change there.`;
    const output = `${result.output.trimEnd()}\n${note}`;
    return { ...result, output, notice: { code: "submodule_changed", message } };
  }, signal);
}

async function view(
  { repository: { root, git } }: Store,
  { files, checkout: { tree } }: Directory,
  action: ActionOf<"view">,
): Promise<ActionResult> {
  const result = { ...(await edit(files, action)), tree };
  if (result.ok || (await statOf(await confine(files, action.path))) || !(await statOf(join(root, action.path))))
    return result;
  const { exitCode } = await git
    .with({ GIT_LITERAL_PATHSPECS: "0" })
    .attempt(["check-ignore", "--quiet", "--", action.path]);
  const caution = looksSecret(action.path) ? " Warn them that you would then see any secrets in it." : "";
  const ignored = `${action.path} is ignored by git, so your copy lacks it. Build it, or tell the user that the workspace's \`lend\` in baton.yaml can give it to you.${caution}`;
  return exitCode === 0 ? { ...result, output: ignored } : result;
}

async function change(directory: Directory, action: Exclude<EditAction, { kind: "view" }>): Promise<ActionResult> {
  const { ok, output } = await edit(directory.files, action);
  if (!ok || action.kind === "delete") return { ok, output, tree: await directory.snapshot() };
  const path = relative(directory.files, await realpath(await confine(directory.files, action.path)));
  // A file written on purpose joins the snapshot even when ignored, or a fork or a takeover would lose it.
  const tree = await directory.snapshot(action.kind === "create" ? { force: path } : { only: path });
  if (path === SCRATCHPAD) return { ok, output, tree };
  const isKept = tree !== directory.checkout.tree || (await directory.git.text(["ls-files", "--", path])) !== "";
  const note = `${path} is ignored, or is in a submodule or a dependency folder, so no review will include it. Tell the user if that matters.`;
  const needsNoNote = isKept || (await directory.submoduleEdits()).has(path);
  return { ok, output: needsNoNote ? output : `${output}\n${note}`, tree };
}

async function shell(site: Site, directory: Directory, action: ActionOf<"shell">, live?: Live): Promise<ActionResult> {
  const report = await setUp(site, directory, live);
  if (report) live?.onOutput?.(report);
  const { command, timeoutSeconds, env, hosts } = action;
  const job = await jobFor(site, directory, { command, timeoutSeconds, env, hosts });
  if (action.background) {
    const { ok, output } = await site.background.start(job);
    return { ok, output: report + output, tree: await directory.snapshot() };
  }
  const { output, exitCode } = await site.shell.run(job, live);
  const tree = await directory.snapshot();
  const unnested = directory.unnested.map(
    (folder) =>
      `\n[Baton] ${folder}.git is removed, so that the files in that folder are reviewed. Keep a repository that is not part of the work in /tmp.`,
  );
  return { ok: exitCode === 0, output: report + output + unnested.join(""), exitCode, tree };
}

/** The tracked files that an ignore rule matches. */
function hiddenFromSearch({ git }: Directory): Promise<string[]> {
  return git.fields(["ls-files", "-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore"]);
}

/** Like `git add .`, adding everything leaves ignored files out: they have to be named. */
async function add(store: Store, directory: Directory, given: string | undefined): Promise<ActionResult> {
  const path = await scopeOf(directory, given);
  const tree = await directory.snapshot({ force: path });
  if (path !== undefined && !(await statOf(join(directory.files, path)))) {
    const edits = await diffTrees(store, directory.checkout.base, tree);
    const wasDeleted = edits.some((edit) => isAtOrUnder(edit.path, path));
    if (!wasDeleted) return { ok: false, output: `There is no ${path} to add. Check the path with a search.`, tree };
  }
  return { ok: true, output: await status(store, { ...directory.checkout, tree }), tree };
}

/** Only makes a new tree; the directory follows when it is next used. */
async function restore(store: Store, directory: Directory, given: string | undefined): Promise<ActionResult> {
  const { base, tree } = directory.checkout;
  const path = await scopeOf(directory, given);
  if (path === undefined) return { ok: true, output: "Restored every file.", tree: base };
  const undo = (await diffTrees(store, tree, base)).filter((edit) => isAtOrUnder(edit.path, path));
  if (undo.length > 0) {
    const restored = await editTree(store, tree, undo);
    await addHolds(store.dataDir, directory.checkout.id, [restored]);
    return { ok: true, output: `Restored ${path}.`, tree: restored };
  }
  if (await statOf(join(directory.files, path))) return { ok: true, output: `${path} has no changes.`, tree };
  return { ok: false, output: `There is no ${path} to restore. The status lists the changed files.`, tree };
}

async function status(store: Store, { base, tree }: Pick<Checkout, "base" | "tree">): Promise<string> {
  const lines = (await listFiles(store, base, tree)).map(
    ({ status, path, old_path }) => `${status}: ${old_path ? `${old_path} -> ` : ""}${path}`,
  );
  return clip(lines.join("\n"), MAX_DIFF_BYTES) || NO_CHANGES;
}

async function usersStatus(store: Store, { base, head }: Checkout): Promise<string> {
  const theirs = await status(store, { base: head ?? store.emptyTree, tree: base });
  return theirs === NO_CHANGES
    ? ""
    : `\n\nThe user's own uncommitted changes, which diff shows with since: "HEAD":\n${theirs}`;
}

/** Before the agent has changed anything, the only diff that it can mean is the user's own. */
async function diff(store: Store, directory: Directory, { path, since }: ActionOf<"diff">): Promise<string> {
  const { base, tree, head } = directory.checkout;
  const from = since === undefined ? (base === tree ? (head ?? base) : base) : await partingOf(store, head, since);
  const { text, clipped } = await patchBetween(store, from, tree, await scopeOf(directory, path));
  if (!text && since !== undefined) return `${NO_CHANGES} Commits that ${since} has and your copy lacks are not shown.`;
  const whose =
    text && since === undefined && base === tree
      ? "You have changed nothing. The user's own uncommitted changes:\n"
      : "";
  return whose + (clipped ? `${text}[The diff goes on. Ask for one path at a time.]` : text || NO_CHANGES);
}

async function partingOf(store: Store, head: string | null, since: string): Promise<string> {
  if (!head) return store.emptyTree;
  const named = /^[^-\0][^\0]*$/.test(since) && (await commitAt(store.repository, since.replace(/^HEAD\b/, head)));
  if (!named) throw new Failure("bad_path", `The user has no branch, tag or commit ${JSON.stringify(since)}.`);
  await store.importObjects();
  const { exitCode, stdout } = await store.git.attempt(["merge-base", named, head]);
  return exitCode === 0 ? stdout.toString().trim() : named;
}

/** The repository path that the model meant, or undefined for the whole checkout. A symlink means the link itself. */
async function scopeOf({ files }: Directory, given: string | undefined): Promise<string | undefined> {
  if (!given) return undefined;
  const isLink = (await statOf(join(files, given)))?.isSymbolicLink();
  const path = isLink ? join(await confine(files, dirname(given)), basename(given)) : await confine(files, given);
  return relative(files, path) || undefined;
}
