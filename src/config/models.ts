import { Failure } from "../failure.ts";
import type { GatewaySettings, ModelSettings } from "../models/types.ts";
import type { ConfigFile, Environment } from "./schema.ts";

const OPENAI_URL = "https://api.openai.com/v1";

/** Reads the variable that a setting names, or fails saying which setting needs it. */
export type Secret = (variable: string, setting: string) => string;

export function gatewaySettings(file: ConfigFile, env: Environment, secret: Secret): GatewaySettings {
  const providerOf = (alias: string, name: string | undefined): ModelSettings["provider"] => {
    if (name === undefined) {
      return { name: "default", baseUrl: env.OPENAI_BASE_URL ?? OPENAI_URL, apiKey: env.OPENAI_API_KEY };
    }
    const provider = file.providers[name];
    if (!provider) throw unknown(`models.${alias}.provider`, name, "providers", file.providers);
    const apiKey = provider.api_key_env && secret(provider.api_key_env, `providers.${name}.api_key_env`);
    return { name, baseUrl: provider.base_url, apiKey };
  };

  const models: Record<string, ModelSettings> = {};
  for (const [alias, { provider, context_window, max_tokens, ...rest }] of Object.entries(file.models)) {
    models[alias] = {
      ...rest,
      provider: providerOf(alias, provider),
      contextWindow: context_window,
      maxTokens: max_tokens,
    };
  }
  // A variable may name one of the file's models. Any other name keeps the provider, but no price or window.
  const named = (name: string, like: ModelSettings | undefined): ModelSettings =>
    [like, models[name], ...Object.values(models)].find((it) => it && (it.name === name || it === models[name])) ?? {
      name,
      provider: like && !env.OPENAI_BASE_URL ? like.provider : providerOf(name, undefined),
    };
  if (env.BATON_MODEL) models.main = named(env.BATON_MODEL, models.main);
  if (models.main) {
    models.fast = env.BATON_FAST_MODEL
      ? named(env.BATON_FAST_MODEL, models.fast ?? models.main)
      : (models.fast ?? models.main);
  }
  for (const [alias, { fallback }] of Object.entries(models)) {
    if (fallback !== undefined && !models[fallback])
      throw unknown(`models.${alias}.fallback`, fallback, "models", models);
  }

  return {
    models,
    attempts: file.upstream.attempts,
    retryDelayMs: file.upstream.retry_delay_seconds * 1000,
    firstChunkTimeoutMs: file.upstream.first_chunk_timeout_seconds * 1000,
    idleTimeoutMs: file.upstream.idle_timeout_seconds * 1000,
  };
}

function unknown(setting: string, name: string, section: string, defined: object): Failure {
  const names = Object.keys(defined).join(", ") || "none";
  return new Failure(
    "bad_config",
    `\`${setting}\` is \`${name}\`, which is not under \`${section}\`. Defined there: ${names}.`,
  );
}
