import { z } from "zod";
import { Failure } from "../../../lib/failure.ts";
import { readDocument } from "../../../lib/reading/document.ts";
import { LIMIT_LINE, splitFrontMatter } from "../../../lib/reading/front-matter.ts";
import { retypedName } from "../../../lib/reading/pasted.ts";
import { fold, neverEmpty } from "../../../lib/reading/spelling.ts";
import { attemptsSchema } from "../../../sessions/index.ts";

const effect = z.enum(["allow", "ask", "deny"]);
const byAction = z.record(z.string(), z.union([effect, z.record(z.string(), effect)]));
const rule = z.object({ action: z.string(), resource: z.string().default("*"), effect });
const choice = z.string().transform((text) => fold(retypedName(text)));
const names = z.union([z.string(), z.array(z.string())]);
/** Limits under another format's name. Passing over them would lift them. */
const misplaced = z.never({ error: "limit tools with `tools` and `disallowedTools`" }).optional();

/** The front matter of Claude Code's and opencode's agents. */
const frontMatterSchema = z.object({
  name: z.string().optional(),
  description: z.string().optional(),
  model: z.string().trim().default("inherit"),
  attempts: attemptsSchema.optional(),
  mode: choice.optional(),
  disable: z.boolean().default(false),
  disabled: z.boolean().default(false),
  tools: z
    .union([...names.options, z.record(z.string(), z.boolean())])
    .optional()
    .register(neverEmpty, { cure: "list the tools, or remove the key to allow all" }),
  disallowed_tools: names.default([]),
  permission: z.union([effect, byAction]).default({}),
  permissions: z.union([z.array(rule), byAction]).default([]),
  permission_mode: choice.optional(),
  readonly: z.boolean().default(false),
  hooks: z.record(z.string(), z.array(z.object({ matcher: z.string().default(""), hooks: z.unknown() }))).default({}),
  color: z.unknown().optional(),
  hidden: z.unknown().optional(),
  allowed_tools: misplaced,
  blocked_tools: misplaced,
  denied_tools: misplaced,
  exclude_tools: misplaced,
  execution: misplaced,
});

export type Rule = z.infer<typeof rule>;
export type FrontMatter = z.infer<typeof frontMatterSchema>;

/** Undefined for a text that has no front matter. */
export function readFrontMatter(
  file: string,
  written: string,
): { front: FrontMatter; body: string; warnings: string[] } | undefined {
  const { yaml, body } = splitFrontMatter(written) ?? {};
  if (yaml === undefined && hasStrayLimits(written))
    throw new Failure("bad_agent", "The front matter does not begin. Make the first line `---`, with plain hyphens.");
  if (yaml === undefined) return undefined;
  if (body === undefined)
    throw new Failure("bad_agent", "The front matter does not end. Close it with a line of `---`.");
  const { value, warnings } = readDocument(file, frontMatterSchema, yaml);
  return { front: value, body, warnings };
}

/** A page about agents may quote limits in a block of code. */
function hasStrayLimits(text: string): boolean {
  const [prose = ""] = text.split("```", 1);
  return /^[^\w\n]*(name|description):/m.test(prose) && new RegExp(`^${LIMIT_LINE}`, "m").test(prose);
}
