import { createLogger } from "../app.ts";
import type { Config } from "../config/config.ts";
import { messageOf } from "../failure.ts";
import { Gateway } from "../models/gateway.ts";
import type { ModelSettings } from "../models/types.ts";
import { Prompts } from "../prompts.ts";

const TIMEOUT_MS = 120_000;

export type Finding = [level: "ok" | "warning" | "error", text: string];

/** One small call to each distinct model, with no fallback to hide behind. */
export async function probeModels(config: Config): Promise<Finding[]> {
  const prompts = new Prompts(config.promptsDir);
  const configured = Object.entries(config.gateway.models);
  const models = Object.fromEntries(configured.map(([alias, model]) => [alias, { ...model, fallback: undefined }]));
  const gateway = new Gateway({ ...config.gateway, models }, createLogger("silent"), prompts);

  const distinct = new Map([[addressOf(gateway.model("main")), "main"]]);
  for (const [alias, model] of configured) if (!distinct.has(addressOf(model))) distinct.set(addressOf(model), alias);
  const probes = [...distinct.values()].map((alias) =>
    probe(gateway, prompts, alias).catch((error: unknown): Finding[] => [["error", `${alias}: ${messageOf(error)}`]]),
  );
  return (await Promise.all(probes)).flat();
}

function addressOf({ name, provider }: ModelSettings): string {
  return `${name} at ${new URL(provider.baseUrl).host}`;
}

async function probe(gateway: Gateway, prompts: Prompts, alias: string): Promise<Finding[]> {
  const model = gateway.model(alias);
  const parameters = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };
  const { calls, usage } = await gateway.complete({
    model: alias,
    purpose: "doctor",
    messages: [{ role: "user", content: prompts.render("doctor/probe") }],
    tools: [{ name: "echo", description: prompts.render("doctor/echo"), parameters }],
    attempts: 1,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });

  const streams = `${alias}: ${addressOf(model)} streams`;
  const findings: Finding[] = [];
  if (calls.some((call) => call.name === "echo" && !call.defect)) findings.push(["ok", `${streams} and calls tools`]);
  else if (alias === "fast") findings.push(["ok", `${streams}, which is all that summaries need`]);
  else
    findings.push([
      "error",
      `${streams}, but did not call the tool. Choose a model that can, and turn tool calling on in its server.`,
    ]);
  if (usage.estimated) findings.push(["warning", `${alias} reports no usage, so tokens will be estimated`]);
  if (!model.contextWindow && alias !== "fast")
    findings.push(["warning", `set models.${alias}.context_window, so that Baton compacts in time`]);
  if (!model.price) findings.push(["warning", `set models.${alias}.price to see costs and to cap them`]);
  return findings;
}
