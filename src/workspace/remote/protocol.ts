import { z } from "zod";
import type {
  Action,
  ActionResult,
  Approval,
  Approved,
  Changes,
  Checkout,
  Refreshed,
  WorkspaceInfo,
} from "../types.ts";

/** The largest request that a served workspace reads. */
export const MAX_REQUEST_BYTES = 32 * 1024 * 1024;
/** How often a served workspace shows that a quiet call is still under way. */
export const HEARTBEAT_MS = 5_000;

export const checkoutSchema: z.ZodType<Checkout> = z.object({
  id: z.string(),
  generation: z.number(),
  base: z.string(),
  head: z.string().nullable(),
  tree: z.string(),
});

const path = z.string();
const paths = z.array(path);

const action: z.ZodType<Action> = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("view"),
    path,
    range: z.tuple([z.number(), z.number()]).optional(),
    whole: z.boolean().optional(),
  }),
  z.object({ kind: z.literal("create"), path, text: z.string() }),
  z.object({ kind: z.literal("replace"), path, old: z.string(), new: z.string() }),
  z.object({ kind: z.literal("insert"), path, line: z.number(), text: z.string() }),
  z.object({ kind: z.literal("delete"), path }),
  z.object({
    kind: z.literal("search"),
    pattern: z.string().optional(),
    glob: z.string().optional(),
    path: path.optional(),
  }),
  z.object({
    kind: z.literal("shell"),
    command: z.string(),
    timeoutSeconds: z.number(),
    env: z.record(z.string(), z.string()).optional(),
  }),
  z.object({ kind: z.literal("status") }),
  z.object({ kind: z.enum(["diff", "add", "restore"]), path: path.optional() }),
]);

const approval: z.ZodType<Approval> = z.object({
  id: z.string(),
  message: z.string(),
  paths: paths.optional(),
  branch: z.string().optional(),
  apply: z.boolean().optional(),
});

const info: z.ZodType<WorkspaceInfo> = z.object({
  path,
  sandbox: z.enum(["on", "off", "unavailable"]),
  network: z.boolean(),
  check: z.string().nullable(),
});

const acted: z.ZodType<ActionResult> = z.object({
  ok: z.boolean(),
  output: z.string(),
  exitCode: z.number().optional(),
  tree: z.string(),
});

const changes: z.ZodType<Changes> = z.object({
  diff: z.string(),
  files: z.array(
    z.object({
      path,
      status: z.enum(["added", "modified", "deleted", "renamed"]),
      old_path: path.optional(),
      additions: z.number(),
      deletions: z.number(),
      binary: z.boolean(),
      warning: z.string().optional(),
      withheld: z.literal(true).optional(),
    }),
  ),
  ignored: paths,
  warnings: z.array(z.string()),
  included_user_diff: z.string(),
});

const checkout = checkoutSchema;

const approved: z.ZodType<Approved> = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("landed"),
    commit: z.string().nullable(),
    branch: z.string().nullable(),
    paths,
    checkout,
  }),
  z.object({ kind: z.literal("rewritten"), output: z.string(), checkout }),
]);

const refreshed: z.ZodType<Refreshed> = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("refreshed"), checkout, moved: paths }),
  z.object({ kind: z.literal("conflict"), paths }),
]);

/** A method of `Workspace` as an MCP tool. Its result is the tool's structured content. */
export interface Operation<Args, Result> {
  name: string;
  description: string;
  args: z.ZodType<Args>;
  result: z.ZodType<Result>;
}

function operation<Args, Result>(
  name: string,
  description: string,
  args: z.ZodType<Args>,
  result: z.ZodType<Result>,
): Operation<Args, Result> {
  return { name, description, args, result };
}

const nothing = z.object({});
const byId = z.object({ id: z.string() });

export const OPERATIONS = {
  info: operation("workspace_info", "The repository's path, sandbox, network and check.", nothing, info),
  instructions: operation(
    "workspace_instructions",
    "The repository's AGENTS.md, or null.",
    nothing,
    z.object({ text: z.string().nullable() }),
  ),
  open: operation("checkout_open", "Makes a private checkout of the repository as it is now.", byId, checkout),
  refresh: operation(
    "checkout_refresh",
    "Brings the user's newer edits into a checkout.",
    z.object({ checkout }),
    refreshed,
  ),
  act: operation(
    "checkout_act",
    "Runs one action in a checkout and returns its new tree.",
    z.object({ checkout, action }),
    acted,
  ),
  changes: operation("checkout_changes", "A checkout's diff, for review.", z.object({ checkout }), changes),
  approve: operation(
    "checkout_approve",
    "Commits a checkout's changes to the repository, once for each approval id.",
    z.object({ checkout, approval }),
    approved,
  ),
  discard: operation("checkout_discard", "Removes a checkout's directories.", byId, nothing),
};

/** The structured content of a call that threw a `Failure`. */
export const failureSchema = z.object({
  failure: z.object({ code: z.string(), message: z.string(), details: z.record(z.string(), z.unknown()) }),
});
