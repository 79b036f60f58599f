import { basename, extname } from "node:path";
import { Failure } from "../../../lib/failure.ts";
import { readText } from "../../../lib/reading/document.ts";
import { retypedName } from "../../../lib/reading/pasted.ts";
import { type AgentFile, agentFileSchema, interpret } from "../format.ts";
import { limitsOf } from "./foreign-limits.ts";
import { readFrontMatter } from "./front-matter.ts";

/** What a Markdown agent's names are looked up in. */
export interface Configured {
  models: Record<string, { name: string }>;
  servers: string[];
}

/** An agent of Claude Code or opencode. Undefined for a page with no front matter; a disabled one gives only its id. */
export function readMarkdownAgent(
  file: string,
  { models, servers }: Configured,
  warnings: string[],
): AgentFile | { disabled: string } | undefined {
  const page = readFrontMatter(file, readText(file));
  if (!page) return undefined;
  const { front, body } = page;
  if (front.disable || front.disabled) return { disabled: idOf(file, front.name) };
  if (!front.name && !front.description && !front.mode)
    throw new Failure("bad_agent", "The front matter needs a `name` or a `description`.");
  warnings.push(...page.warnings);
  const warn = (text: string): void => {
    const warning = `${file}: ${inOwnWords(text)}`;
    if (!warnings.includes(warning)) warnings.push(warning);
  };

  const execution = limitsOf(front, servers, warn);
  const { data, error } = agentFileSchema.safeParse({
    id: idOf(file, front.name),
    is_master: front.mode === "primary" && mayDelegate(execution),
    prompts: [{ prompt: body }],
    model: modelOf(front.model, models, warn),
    attempts: front.attempts,
    execution,
    metadata: front.description ? { description: front.description.trim() } : {},
  });
  if (error) throw new Failure("bad_agent", `\`name\`: ${error.issues[0]?.message}.`);
  try {
    return interpret(data, warn);
  } catch (failure) {
    throw failure instanceof Failure ? new Failure("bad_agent", inOwnWords(failure.message)) : failure;
  }
}

function idOf(file: string, name = basename(file, extname(file))): string {
  return retypedName(name).replace(/\s+/g, "-");
}

/** Other agents would do for a limited one what it may not do itself, so it delegates only if its file says so. */
function mayDelegate({ allowed_tools: allowed, blocked_tools: blocked }: ReturnType<typeof limitsOf>): boolean {
  if (blocked.includes("delegate")) return false;
  return allowed.includes("delegate") || (allowed.includes("*") && blocked.length === 0);
}

/** `written` may be one of Baton's names, an alias such as `sonnet`, or opencode's `provider/model#variant`. */
function modelOf(written: string, models: Configured["models"], warn: (text: string) => void): string {
  if (["main", "fast", ...Object.keys(models)].includes(written)) return written;
  const wanted = written.toLowerCase().replace(/^[^/]+\/|#.*$/g, "");
  const main = models.main?.name.toLowerCase() ?? "";
  if (wanted === "inherit" || main === wanted || main.split(/[-/.]/).includes(wanted)) return "main";
  const same = Object.entries(models).find(([, { name }]) => name === written || name.toLowerCase() === wanted);
  if (same) return same[0];
  warn(`\`model\` is \`${written}\`, which is not under \`models\` in baton.yaml, so the agent uses \`main\`.`);
  return "main";
}

/** A message about a JSON file's fields, for a file that has other names for them. */
function inOwnWords(text: string): string {
  return text
    .replaceAll("`execution.allowed_tools`", "`tools`")
    .replaceAll("`execution.blocked_tools`", "The list of blocked tools");
}
