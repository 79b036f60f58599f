import { basename } from "node:path";
import { SETTINGS_FILE } from "../../lib/reading/document.ts";
import { findFlags } from "../review/flags.ts";
import { divide } from "../review/hunks.ts";
import { showDraft } from "../review/shown.ts";
import { addsFirstTests, testMarks, testsOf } from "../review/suite.ts";
import { type ListedFile, listFiles, MAX_DIFF_BYTES, patchBetween, pathsOf } from "../store/diff.ts";
import { splitFields } from "../store/git.ts";
import { mergeEdit, sideOf } from "../store/merge.ts";
import { branchOf, currentRef } from "../store/repository.ts";
import { settled } from "../store/settled.ts";
import type { Store } from "../store/store.ts";
import { diffTrees, type Edit, editTree, readBlobs } from "../store/trees.ts";
import type { ChangedFile, Changes, Checkout } from "../types.ts";
import { followedCommit, skippedRepositories } from "./base.ts";
import type { Site } from "./commands.ts";
import { Directory } from "./directory.ts";
import { changedManifests } from "./manifests.ts";
import { warningOf } from "./submodules.ts";
import { EXPLANATIONS, findWithheld } from "./withheld.ts";

const MAX_IGNORED_PATHS = 200;
const INCLUDES_USER_WORK = "This includes your uncommitted changes to the file.";
const DELETES_USER_WORK = "This deletes a file that holds your uncommitted changes.";
const SETTINGS_POWER = "can run programs outside the sandbox, send keys elsewhere and lift permission rules";

/** Everything a reviewer is shown. */
export async function describeChanges(site: Site, checkout: Checkout): Promise<Changes> {
  const { store, settings } = site;
  const { base, tree } = checkout;
  await store.requireTrees(checkout);
  const head = checkout.head ?? store.emptyTree;
  const directory = new Directory(site, checkout);
  const [edits, files, toHead, ignored, inSubmodules, ref, followed] = await Promise.all([
    diffTrees(store, base, tree),
    listFiles(store, base, tree),
    diffTrees(store, base, head),
    directory.ignored(),
    directory.submoduleEdits(),
    currentRef(store.repository),
    followedCommit(store.repository, checkout.follows),
  ]);
  const withheld = await findWithheld(store, tree, edits, settings.dependencies);
  const userWork = await entangledUserWork(store, edits, toHead);

  const [shown, included, warnings, marked] = await Promise.all([
    showDraft(store, checkout, edits, withheld),
    editTree(store, head, userWork).then((withUserWork) => patchBetween(store, head, withUserWork)),
    uncovered(store, base),
    withMarkers(store, base, tree),
  ]);
  const [divided, flagged] = await Promise.all([divide(shown, files), findFlags(site, shown, files)]);
  const isAside = settings.git !== undefined || checkout.pushed;
  const branch = followed || isAside ? (checkout.follows ?? null) : branchOf(ref);
  const began = isAside ? branch : (checkout.follows ?? checkout.branch);
  const named = (name: string | null | undefined): string => (name ? `the branch ${name}` : "a detached HEAD");
  if (began !== undefined && began !== branch)
    warnings.unshift(`The agent worked on ${named(began)}, but approving now commits to ${named(branch)}.`);
  if (inSubmodules.size > 0) warnings.unshift(warningOf([...inSubmodules.keys()]));
  if (marked.length > 0) warnings.unshift(`Conflict markers are left in ${marked.join(", ")}.`);
  const settingsFiles = edits.map(({ path }) => path).filter(isSettingsFile);
  if (settingsFiles.length > 0)
    warnings.unshift(`Baton's own settings changed in ${settingsFiles.join(", ")}. Such a change ${SETTINGS_POWER}.`);
  const manifests = await changedManifests(store, edits);
  if (manifests.length > 0) {
    warnings.push(
      `Dependencies changed in ${manifests.join(", ")}. Install them after approving: what the agent installed stays in its checkout.`,
    );
  }
  if (shown.tree !== tree) warnings.push("The diff leaves out new files in dependency folders.");
  if (shown.patch.clipped || included.clipped) {
    warnings.push(`The diff is cut off at ${MAX_DIFF_BYTES / 1_000_000} MB. The list of files is complete.`);
  }

  if (ignored.length > MAX_IGNORED_PATHS) {
    warnings.push(`Only ${MAX_IGNORED_PATHS} of ${ignored.length} ignored paths are listed.`);
  }

  const entangled = new Set(userWork.map(({ path }) => path));
  const uncommitted = new Set(toHead.map(({ path }) => path));
  const isTest = testsOf(settings);
  function annotate(file: ListedFile): ChangedFile {
    const reason = withheld.get(file.path);
    const notes = reason ? [EXPLANATIONS[reason]] : [];
    if (pathsOf(file).some(isSettingsFile)) notes.push(`A change to Baton's own settings ${SETTINGS_POWER}.`);
    if (file.status === "deleted" && uncommitted.has(file.path)) notes.push(DELETES_USER_WORK);
    else if (pathsOf(file).some((path) => entangled.has(path) || (path === file.old_path && uncommitted.has(path)))) {
      notes.push(INCLUDES_USER_WORK);
    }
    return {
      ...file,
      hunks: divided.get(file)?.hunks ?? [],
      ...testMarks(isTest, file),
      ...(notes.length > 0 && { warning: notes.join(" ") }),
      ...(reason && { withheld: true }),
    };
  }

  return {
    diff: shown.patch.text,
    files: files.map(annotate),
    ...((await addsFirstTests(site, base, files)) && { first_tests: true }),
    ignored: ignored.slice(0, MAX_IGNORED_PATHS),
    flags: flagged.flags,
    warnings: [...warnings, ...flagged.warnings],
    included_user_diff: included.text,
    branch,
    ...(marked.length > 0 && { conflicted: marked }),
  };
}

/** Some file systems ignore letter case. */
function isSettingsFile(path: string): boolean {
  return basename(path).toLowerCase() === SETTINGS_FILE;
}

/** The user's uncommitted edits, from HEAD to the base, in files where the agent's cannot be committed without them. */
async function entangledUserWork(store: Store, edits: readonly Edit[], toHead: readonly Edit[]): Promise<Edit[]> {
  const head = sideOf(toHead);
  const work: Edit[] = [];
  for (const edit of edits) {
    const committed = head.entryFor(edit);
    if (!(await mergeEdit(store, edit, committed)))
      work.push({ path: edit.path, before: committed, after: edit.before });
  }
  return work;
}

/** The files that have gained a line with which a conflict begins or ends. */
async function withMarkers(store: Store, base: string, tree: string): Promise<string[]> {
  if (base === tree) return [];
  const search = ["diff-tree", "-r", "-z", "--name-only", "-G^(<{7}|>{7})( |$)", base, tree];
  const touched = splitFields(String(await settled(store.git, search)));
  const blobs = await readBlobs(
    store,
    touched.map((path) => `${tree}:${path}`),
  );
  return touched.filter((_, at) => /^(<{7}|>{7})( |$)/m.test(blobs[at]?.toString() ?? ""));
}

async function uncovered(store: Store, base: string): Promise<string[]> {
  const [attributes] = await readBlobs(store, [`${base}:.gitattributes`]);
  const nested = await skippedRepositories(store);
  const warnings: string[] = [];
  if (nested.length > 0) warnings.push(`Nested repositories are not reviewed or committed: ${nested.join(", ")}`);
  if (attributes?.includes("filter=lfs"))
    warnings.push("Git LFS files can be read in the checkout, but changes to them are withheld.");
  return warnings;
}
