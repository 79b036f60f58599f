import { z } from "zod";
import { variableName } from "../../lib/reading/document.ts";

export const forgeSchema = z.object({
  kind: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["github", "gitea", "forgejo"])),
  token_env: variableName,
  webhook_secret_env: variableName.optional(),
  review: z.enum(["baton", "pull_request"]).default("baton"),
  api_url: z.url({ protocol: /^https?$/ }).optional(),
  model: z.string().default("coder"),
  key: z.string().default("admin"),
  max_rounds: z.int().min(0).default(3),
});

export type ForgeSettings = z.infer<typeof forgeSchema> & { token: string; webhookSecret?: string };
