import { act } from "./actions.ts";
import { approve } from "./approval/approve.ts";
import { recoverIfInterrupted } from "./approval/landing.ts";
import { captureBase, refreshBase } from "./base.ts";
import { describeChanges } from "./changes.ts";
import type { Site } from "./commands.ts";
import { homeOf, requireCheckoutId } from "./directory.ts";
import { removeFolder } from "./disk.ts";
import { readInstructions } from "./instructions.ts";
import { openRepository } from "./repository.ts";
import { openShell } from "./shell.ts";
import { Store } from "./store.ts";
import type { Workspace, WorkspaceSettings } from "./types.ts";

/** The workspace for a repository on this machine. Throws `not_a_repository` when `settings.path` is in none. */
export async function openWorkspace(settings: WorkspaceSettings): Promise<Workspace> {
  const repository = await openRepository(settings.path);
  const [store, shell] = await Promise.all([
    Store.open(settings.dataDir, repository),
    openShell(settings, repository.root),
  ]);
  const site: Site = { settings, store, shell };
  await recoverIfInterrupted(store);

  return {
    async info() {
      const { network, check = null } = settings;
      return { path: repository.root, sandbox: shell.sandbox, network, check };
    },
    instructions: () => readInstructions(repository.root),
    async open(id) {
      requireCheckoutId(id);
      await recoverIfInterrupted(store);
      const { base, head } = await captureBase(store);
      return { id, generation: 0, base, head, tree: base };
    },
    async refresh(checkout) {
      await recoverIfInterrupted(store);
      return refreshBase(store, checkout);
    },
    act: (checkout, action, live) => act(site, checkout, action, live),
    changes: (checkout) => describeChanges(site, checkout),
    approve: (checkout, approval) => approve(site, checkout, approval),
    discard: async (id) => removeFolder(homeOf(store, id)),
  };
}
