/**
 * The contract between sessions and the user's repository. Every argument and result is plain data, so the same
 * calls can travel to a workspace on another machine. Refusals are thrown as `Failure`s.
 */

/**
 * A session's private copy of the repository, as a value. The directory on disk is a cache of it: each operation
 * first makes the directory hold exactly `tree`. Rejecting, forking and recovering are therefore only new values.
 */
export interface Checkout {
  /** Whose copy this is; `[A-Za-z0-9_-]+`. Dependency overlays live as long as the id. */
  id: string;
  /** A higher number means a new directory, because a process that Baton lost may still be writing to the old one. */
  generation: number;
  /** The git tree of what the user saw: HEAD with their uncommitted and untracked files. */
  base: string;
  /** The user's HEAD when `base` was taken; null before their first commit. */
  head: string | null;
  /** The git tree of the latest snapshot. */
  tree: string;
}

/** What cannot travel as data. */
export interface Live {
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
}

export interface WorkspaceInfo {
  /** The repository's path on its own machine. */
  path: string;
  /** `unavailable` means that commands run unconfined although the user did not choose that. */
  sandbox: "on" | "off" | "unavailable";
  network: boolean;
  check: string | null;
}

/** What an agent may do in a checkout. */
export type Action =
  /** `whole` gives a file's plain text, with no line numbers. */
  | { kind: "view"; path: string; range?: [number, number]; whole?: boolean }
  | { kind: "create"; path: string; text: string }
  | { kind: "replace"; path: string; old: string; new: string }
  | { kind: "insert"; path: string; line: number; text: string }
  | { kind: "delete"; path: string }
  | { kind: "search"; pattern?: string; glob?: string; path?: string }
  /** `env` is for this command alone; `setup` does not see it. */
  | { kind: "shell"; command: string; timeoutSeconds: number; env?: Record<string, string> }
  | { kind: "status" }
  | { kind: "diff"; path?: string }
  /** Takes files into the snapshot, ignored ones too. */
  | { kind: "add"; path?: string }
  /** Puts files back as they are in the base. */
  | { kind: "restore"; path?: string };

export interface ActionResult {
  /** False for a mistake that the model can repair, which `output` explains, and for a non-zero exit code. */
  ok: boolean;
  /** For the model. At most about a megabyte, with both ends kept. */
  output: string;
  /** Of a `shell` action; 124 after a timeout. */
  exitCode?: number;
  /** The snapshot after the action. */
  tree: string;
}

export interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  old_path?: string;
  additions: number;
  deletions: number;
  binary: boolean;
  warning?: string;
  /** A secret, dependency or huge file: committed only when an approval names it in `paths`. */
  withheld?: true;
}

export interface Changes {
  diff: string;
  files: ChangedFile[];
  /** Paths in the checkout that git ignores and that no approval will commit. */
  ignored: string[];
  /** What the review does not cover: submodules, nested repositories, Git LFS, a diff too long to show whole. */
  warnings: string[];
  /** The user's own uncommitted changes that approving would commit too, as a diff; empty when there are none. */
  included_user_diff: string;
}

export interface Approval {
  /** The review's id. An approval that is repeated, even after a crash, finishes the first and returns its result. */
  id: string;
  message: string;
  paths?: string[];
  branch?: string;
  apply?: boolean;
}

export type Approved =
  /** `commit` and `branch` are null after `apply`; `branch` also on a detached HEAD. `checkout` has the new base. */
  | { kind: "landed"; commit: string | null; branch: string | null; paths: string[]; checkout: Checkout }
  /** A hook changed the files, so nothing was committed; `checkout` holds what it left. */
  | { kind: "rewritten"; output: string; checkout: Checkout };

export type Refreshed =
  /** `moved` lists the paths that the user changed since the old base. */
  { kind: "refreshed"; checkout: Checkout; moved: string[] } | { kind: "conflict"; paths: string[] };

export interface Workspace {
  info(): Promise<WorkspaceInfo>;
  /** The repository's AGENTS.md as the user has it now, or null. Needs no checkout. */
  instructions(): Promise<string | null>;
  /** Captures what the user sees now as a new checkout's base. */
  open(id: string): Promise<Checkout>;
  /** Captures the base again and reapplies the unapproved changes to it. */
  refresh(checkout: Checkout): Promise<Refreshed>;
  /** Callers never run an action that writes beside another action on the same checkout. Throws when aborted. */
  act(checkout: Checkout, action: Action, live?: Live): Promise<ActionResult>;
  changes(checkout: Checkout): Promise<Changes>;
  /** Throws `merge_conflict`, `branch_exists`, `hook_failed`, `repository_busy` or `invalid_request`, having changed nothing. */
  approve(checkout: Checkout, approval: Approval): Promise<Approved>;
  /** Removes a checkout's directories. Its trees stay, since forks share them. */
  discard(id: string): Promise<void>;
}

export interface WorkspaceSettings {
  /** Any folder of the repository. */
  path: string;
  /** A folder of Baton's own for this workspace's store and checkouts. Replicas may share it. */
  dataDir: string;
  /** Runs once in each new checkout directory, before its first command. */
  setup?: string;
  check?: string;
  network: boolean;
  sandbox: "auto" | "required" | "off";
  /** Folders to mount read-only in the sandbox, beside the system's and the usual toolchain roots. */
  toolchains: readonly string[];
  /** Names of ignored folders that a checkout borrows from the repository, at any depth. */
  dependencies: readonly string[];
  /** Variables for commands, beside a short list of harmless ones inherited from Baton. */
  env: Readonly<Record<string, string>>;
  hookTimeoutSeconds: number;
}
