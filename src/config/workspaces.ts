import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Failure } from "../lib/failure.ts";
import { SETTINGS_FILE } from "../lib/reading/document.ts";
import type { ForgeSettings } from "../protocols/forge/settings.ts";
import { DEFAULT_WORKSPACE, isGitUrl, isPattern, nameByUrl, type WorkspaceConfig } from "../workspace/index.ts";
import { locate } from "./locate.ts";
import type { Secret } from "./providers.ts";
import { type ConfigFile, type Environment, gitUrl, workspaceSchema } from "./schema.ts";

interface Reading {
  /** Of the settings file. */
  path: string;
  cwd: string;
  needsSandbox: boolean;
  secret: Secret;
  warn(warning: string): void;
}

interface Configured {
  workspaces: Record<string, WorkspaceConfig>;
  /** By the name of their workspace. */
  forges: Record<string, ForgeSettings>;
}

export function workspaceSettings(file: ConfigFile, env: Environment, reading: Reading): Configured {
  const { path, cwd, needsSandbox, secret, warn } = reading;
  const all: Configured = { workspaces: {}, forges: {} };
  const chosen = env.BATON_WORKSPACE;
  for (const [name, it] of Object.entries({ [DEFAULT_WORKSPACE]: workspaceSchema.parse({}), ...file.workspaces })) {
    const { hook_timeout_seconds, background_idle_seconds, url, token_env, git, forge, ...rest } = it;
    const refusal = (problem: string): Failure =>
      new Failure("bad_config", `${path}: \`workspaces.${name}\` ${problem}.`);
    const variable = (key: string, named?: string): string | undefined =>
      named && secret(named, `workspaces.${name}.${key}`);
    const replacement = name === DEFAULT_WORKSPACE && chosen && !isGitUrl(chosen) ? locate(cwd, chosen) : undefined;
    const where = replacement ?? (it.path && locate(dirname(path), it.path));

    if (url && (it.path || git || it.setup || it.check || it.tests || !token_env))
      throw refusal(
        "has a `url`, so it takes a `token_env` and nothing else; its own machine sets `path`, `setup`, `check` and `tests`",
      );
    if (git && it.path) throw refusal("has both a `path` and a `git` URL. Keep one");
    if (!where && !url && !git && name !== DEFAULT_WORKSPACE) throw refusal("needs a `path`, a `git` URL or a `url`");
    if (isPattern(git) && name === DEFAULT_WORKSPACE)
      throw refusal("is used when a request names none, so its `git` cannot be a pattern");
    // A token is for the repository that its settings name.
    const isReplaced = replacement !== undefined && Boolean(git ?? url);
    if (forge && !isReplaced) {
      const token = secret(forge.token_env, `workspaces.${name}.forge.token_env`);
      all.forges[name] = {
        ...forge,
        token,
        webhookSecret: variable("forge.webhook_secret_env", forge.webhook_secret_env),
      };
    }
    const token = isReplaced ? undefined : (variable("token_env", token_env) ?? all.forges[name]?.token);
    if (url && token && !where) {
      all.workspaces[name] = { url, token };
      continue;
    }
    const unread = where && resolve(where, SETTINGS_FILE);
    if (unread && unread !== path && existsSync(unread))
      warn(`${unread} is not read. To use it, pass it with --config.`);
    all.workspaces[name] = {
      ...rest,
      path: where,
      ...(git && !where && { git: isGitUrl(git) ? git : locate(dirname(path), git) }),
      ...(token && { token }),
      toolchains: it.toolchains.map((root) => locate(dirname(path), root)),
      sandbox: needsSandbox ? "required" : (env.BATON_SANDBOX ?? file.sandbox),
      backgroundIdleSeconds: background_idle_seconds,
      hookTimeoutSeconds: hook_timeout_seconds,
    };
  }
  if (chosen && isGitUrl(chosen)) chooseByUrl(all, chosen);
  return all;
}

/** `--workspace URL` takes the settings that name that URL. With none it takes the default's, but for its token and forge. */
function chooseByUrl({ workspaces, forges }: Configured, url: string): void {
  const problem = isPattern(url) ? "a pattern belongs in baton.yaml" : gitUrl.safeParse(url).error?.issues[0]?.message;
  const name = nameByUrl(workspaces, url);
  const source = name === undefined ? DEFAULT_WORKSPACE : name in workspaces ? name : name.replace(/\/[^/]*$/, "");
  const [settings, forge] = [workspaces[source], name === undefined ? undefined : forges[source]];
  if (problem || !settings || "url" in settings)
    throw new Failure("bad_config", `--workspace: ${problem ?? "the default workspace is on another machine"}.`);
  workspaces[DEFAULT_WORKSPACE] = { ...settings, path: undefined, git: url, token: name && settings.token };
  if (forge) forges[DEFAULT_WORKSPACE] = forge;
  else delete forges[DEFAULT_WORKSPACE];
}
