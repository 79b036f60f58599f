import { expect } from "vitest";
import { openWorkspace } from "../../src/workspace/local.ts";
import type {
  Action,
  ActionResult,
  Approval,
  Approved,
  Changes,
  Checkout,
  Refreshed,
  Workspace,
  WorkspaceSettings,
} from "../../src/workspace/types.ts";
import { createRepo, type Repo, tempDir } from "./repo.ts";

/** The one way in which the workspace's tests reach it. */
export function connect(settings: WorkspaceSettings): Promise<Workspace> {
  return openWorkspace(settings);
}

export async function settingsFor(
  path: string,
  overrides: Partial<WorkspaceSettings> = {},
): Promise<WorkspaceSettings> {
  return {
    path,
    dataDir: overrides.dataDir ?? (await tempDir()),
    network: false,
    sandbox: "auto",
    toolchains: [],
    dependencies: ["node_modules", ".venv"],
    env: {},
    hookTimeoutSeconds: 30,
    ...overrides,
  };
}

/** Plays a session's part: it carries the checkout value from one call to the next. */
export class Agent {
  readonly workspace: Workspace;
  readonly settings: WorkspaceSettings;
  checkout: Checkout;
  private reviews = 0;

  constructor(workspace: Workspace, settings: WorkspaceSettings, checkout: Checkout) {
    this.workspace = workspace;
    this.settings = settings;
    this.checkout = checkout;
  }

  async act(action: Action): Promise<ActionResult> {
    const result = await this.workspace.act(this.checkout, action);
    this.checkout = { ...this.checkout, tree: result.tree };
    return result;
  }

  create(path: string, text: string): Promise<string> {
    return this.succeed({ kind: "create", path, text });
  }

  replace(path: string, old: string, text: string): Promise<string> {
    return this.succeed({ kind: "replace", path, old, new: text });
  }

  run(command: string): Promise<string> {
    return this.succeed({ kind: "shell", command, timeoutSeconds: 30 });
  }

  changes(): Promise<Changes> {
    return this.workspace.changes(this.checkout);
  }

  async changedPaths(): Promise<string[]> {
    return (await this.changes()).files.map(({ path }) => path);
  }

  async approve(approval: Partial<Approval> = {}): Promise<Approved> {
    const id = `${this.checkout.id}-review-${++this.reviews}`;
    const approved = await this.workspace.approve(this.checkout, { id, message: "Agent's work", ...approval });
    this.checkout = approved.checkout;
    return approved;
  }

  async refresh(): Promise<Refreshed> {
    const refreshed = await this.workspace.refresh(this.checkout);
    if (refreshed.kind === "refreshed") this.checkout = refreshed.checkout;
    return refreshed;
  }

  private async succeed(action: Action): Promise<string> {
    const result = await this.act(action);
    expect(result.ok, result.output).toBe(true);
    return result.output.trim();
  }
}

/** An agent with a new checkout of the repository as it is now. */
export async function startAgent(repo: Pick<Repo, "path">, overrides: Partial<WorkspaceSettings> = {}): Promise<Agent> {
  const settings = await settingsFor(repo.path, overrides);
  const workspace = await connect(settings);
  return new Agent(workspace, settings, await workspace.open("session"));
}

export async function startInNewRepo(
  files: Record<string, string>,
  overrides?: Partial<WorkspaceSettings>,
): Promise<{ repo: Repo; agent: Agent }> {
  const repo = await createRepo(files);
  return { repo, agent: await startAgent(repo, overrides) };
}

/** Nine lines, "line 1" to "line 9", with some replaced. */
export function lines(replaced: Record<number, string> = {}): string {
  return Array.from({ length: 9 }, (_line, at) => `${replaced[at + 1] ?? `line ${at + 1}`}\n`).join("");
}
