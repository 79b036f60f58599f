import { join } from "node:path";
import { Failure } from "../lib/failure.ts";
import { coalesced } from "../lib/timing/deadline.ts";
import { approve } from "./approval/approve.ts";
import { recoverIfInterrupted } from "./approval/landing.ts";
import { push } from "./approval/pushing.ts";
import { act } from "./checkout/actions.ts";
import { captureBase, refreshBase } from "./checkout/base.ts";
import { describeChanges } from "./checkout/changes.ts";
import type { Site } from "./checkout/commands.ts";
import { homeOf, stateDirOf } from "./checkout/directory.ts";
import { readInstructions } from "./checkout/instructions.ts";
import { overviewOf } from "./checkout/overview.ts";
import { blameDisk, removeFolder, statOf } from "./disk.ts";
import { fetched, refreshFrom } from "./origin/ground.ts";
import { Origin } from "./origin/origin.ts";
import { compose } from "./review/compose.ts";
import { findMentions } from "./review/mentions.ts";
import { Background } from "./sandbox/background.ts";
import { type Job, openShell, type Shell } from "./sandbox/shell.ts";
import { addHolds, objectsOf, requireCheckoutId } from "./store/holds.ts";
import { recordIdentity } from "./store/identity.ts";
import { openRepository } from "./store/repository.ts";
import { Store, type Unclaimed } from "./store/store.ts";
import type { Workspace, WorkspaceSettings } from "./types.ts";
import { collect } from "./upkeep/collect.ts";
import { release } from "./upkeep/release.ts";

/** The workspace for a repository on this machine. Throws `not_a_repository` when `settings.path` is in none. */
export async function openWorkspace(settings: WorkspaceSettings, unclaimed?: Unclaimed): Promise<Workspace> {
  return workspaceAt(await openSite(settings, unclaimed));
}

export async function openSite(settings: WorkspaceSettings, unclaimed?: Unclaimed): Promise<Site> {
  const repository = await openRepository(settings.path);
  const [store, shell] = await blaming(
    settings.dataDir,
    Promise.all([Store.open(settings.dataDir, repository, unclaimed), openShell(settings, repository.root)]),
  );
  const jobs = new Set<Job>();
  const background = new Background(listing(shell, jobs), settings.backgroundIdleSeconds);
  await recordIdentity(store.dataDir, repository);
  await blaming(settings.dataDir, recoverIfInterrupted(store));
  return { settings, store, shell, background, jobs };
}

async function blaming<T>(dataDir: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw await blameDisk(error, dataDir);
  }
}

export function workspaceAt(site: Site): Workspace {
  const { settings, store, shell } = site;
  const { repository } = store;
  const onDisk = <T>(work: Promise<T>): Promise<T> => blaming(settings.dataDir, work);

  async function reachable<T>(work: () => Promise<T>): Promise<T> {
    if (await statOf(join(repository.root, ".git"))) return onDisk(work());
    throw new Failure(
      "workspace_unreachable",
      `There is no longer a repository at ${repository.root}. Put it back there, or give its new path in the settings; the session has lost nothing.`,
    );
  }
  const vacate = (stateDir?: string): Promise<void> =>
    site.background.vacate(stateDir).then(() => shell.vacate(stateDir));
  const recovered = <T>(work: () => Promise<T>): Promise<T> =>
    reachable(() => recoverIfInterrupted(store).then(() => store.use(work)));

  return {
    async info() {
      await reachable(async () => undefined);
      const { network, folder, check = null } = settings;
      const { sandbox, problem } = shell;
      const hosts = Array.isArray(network) ? network : network ? [] : undefined;
      return {
        path: repository.root,
        git: settings.git,
        sandbox,
        problem,
        network: network === true,
        hosts,
        folder,
        check,
      };
    },
    instructions: (folder) => reachable(() => readInstructions(repository.root, folder)),
    overview: coalesced(() => reachable(() => overviewOf(repository, settings))),
    async open(id) {
      requireCheckoutId(id);
      return recovered(async () => {
        const [captured] = await Promise.all([captureBase(store), recordIdentity(store.dataDir, repository)]);
        const checkout = { id, generation: 0, ...captured, tree: captured.base };
        await addHolds(store.dataDir, id, objectsOf(checkout));
        return checkout;
      });
    },
    async refresh(checkout) {
      const origin = (settings.git || checkout.pushed) && (await reachable(() => fetched(site, checkout.follows)));
      return recovered(async () => {
        const refreshed = await (origin ? refreshFrom(site, origin, checkout) : refreshBase(store, checkout));
        const now = (refreshed.kind === "conflict" ? refreshed.marked : refreshed)?.checkout;
        await addHolds(store.dataDir, checkout.id, objectsOf(now ?? checkout));
        return refreshed;
      });
    },
    act: (checkout, action, live) => reachable(() => act(site, checkout, action, live)),
    changes: (checkout) => reachable(() => store.use(() => describeChanges(site, checkout))),
    approve: (checkout, approval) => reachable(() => approve(site, checkout, approval)),
    remote: () => reachable(async () => (await Origin.of(store, settings))?.url ?? null),
    push: (checkout, commit, branch) => reachable(() => push(site, checkout, commit, branch)),
    compose: (checkout, recipe) => reachable(() => store.use(() => compose(site, checkout, recipe))),
    mentions: (checkout, texts) => reachable(() => store.use(() => findMentions(site, checkout, texts))),
    discard: async (id) => vacate(stateDirOf(store, id)).then(() => removeFolder(homeOf(store, id))),
    hold: (id, objects) => onDisk(store.hold(id, objects)),
    release: (id) => release(store.dataDir, id, (each) => vacate(stateDirOf(store, each))),
    collect: ({ force = false } = {}) => reachable(() => collect(store, force)),
    close: () => vacate(),
  };
}

/** A shell that lists each of its commands in `jobs` while it runs. */
function listing(shell: Shell, jobs: Set<Job>): Shell {
  return {
    ...shell,
    run(job, live) {
      jobs.add(job);
      return shell.run(job, live).finally(() => jobs.delete(job));
    },
  };
}
