import { retypedName } from "../../../lib/reading/pasted.ts";
import { fold } from "../../../lib/reading/spelling.ts";
import { BUILT_IN_TOOLS } from "../../../tools/index.ts";
import { writesOf } from "../grants.ts";
import { namesFor, type Use } from "./foreign-names.ts";
import type { FrontMatter, Rule } from "./front-matter.ts";

type Warn = (text: string) => void;

const EVERYTHING = "*";
/** No list can say which of an MCP server's tools only read. */
const ALL_THAT_WRITES = [...BUILT_IN_TOOLS.flatMap(writesOf), "*__*"];
const USE_RULES = "Put finer rules under `permissions` in baton.yaml.";

/** All that front matter says of tools, as an agent file's two lists. What they cannot express is taken away. */
export function limitsOf(
  front: FrontMatter,
  servers: readonly string[],
  warn: Warn,
): { allowed_tools: string[]; blocked_tools: string[] } {
  const translated = (names: string[], use: Use): string[] => names.flatMap((name) => namesFor(name, use, servers));
  const { tools } = front;
  const listed = typeof tools === "string" || Array.isArray(tools) ? wholeTools(tools, "allow", warn) : undefined;
  let allowed = listed ? translated(listed, "allow") : [EVERYTHING];
  const blocked = wholeTools(front.disallowed_tools, "block", warn);

  for (const { action, resource, effect } of rulesOf(front)) {
    const partial = resource !== EVERYTHING;
    if (effect === "allow") {
      // opencode's `edit` covers every way of writing a file.
      const names = action === "edit" ? ["write"] : [action];
      if (!partial && !listed) allowed.push(...translated(names, "allow"));
      continue;
    }
    if (action === EVERYTHING) allowed = [];
    else blocked.push(action);
    if ((partial || effect === "ask") && translated([action], "block").length > 0) {
      const rule = partial ? `limit \`${action}\` in part` : `ask before \`${action}\``;
      warn(`An agent's file cannot ${rule}, so all of it is blocked. ${USE_RULES}`);
    }
  }

  const guarded = guardedByHooks(front, warn);
  const readOnly = front.readonly || front.permission_mode === "plan" || guarded === undefined;
  return {
    allowed_tools: allowed,
    blocked_tools: [...translated([...blocked, ...(guarded ?? [])], "block"), ...(readOnly ? ALL_THAT_WRITES : [])],
  };
}

/** The names in a list or in text with commas. `Bash(git diff:*)` allows nothing, and blocks the whole tool. */
function wholeTools(list: string | string[], use: Use, warn: Warn): string[] {
  // YAML splits `[Task(a, b)]` at its comma.
  const written = retypedName([list].flat().join(","));
  return [...written.matchAll(/([^,\s(]+)(\([^)]*\)?)?/g)].flatMap(([all, name = "", part]) => {
    if (part === undefined || part === "(*)") return [name];
    warn(`\`${all}\` ${use === "allow" ? "allows nothing" : `blocks all of \`${name}\``}. ${USE_RULES}`);
    return use === "allow" ? [] : [name];
  });
}

/** opencode's switches and rules, in the order in which it applies them. */
function rulesOf({ tools, permission, permissions }: FrontMatter): Rule[] {
  const switches = typeof tools === "object" && !Array.isArray(tools) ? Object.entries(tools) : [];
  return [
    ...switches.map(([action, on]): Rule => ({ action, resource: EVERYTHING, effect: on ? "allow" : "deny" })),
    ...rulesIn(permission),
    ...(Array.isArray(permissions) ? permissions : rulesIn(permissions)),
  ].map((rule) => ({ ...rule, action: retypedName(rule.action) }));
}

function rulesIn(permission: FrontMatter["permission"]): Rule[] {
  const byAction = typeof permission === "string" ? { [EVERYTHING]: permission } : permission;
  return Object.entries(byAction).flatMap(([action, rule]) => {
    const byResource = typeof rule === "string" ? { [EVERYTHING]: rule } : rule;
    return Object.entries(byResource).map(([resource, effect]) => ({ action, resource, effect }));
  });
}

/** The tools whose calls a hook might refuse. Undefined if its matcher is more than a list of names. */
function guardedByHooks({ hooks }: FrontMatter, warn: Warn): string[] | undefined {
  if (Object.keys(hooks).length === 0) return [];
  const matchers = Object.entries(hooks)
    .flatMap(([event, list]) => (fold(retypedName(event)) === "pretooluse" ? list : []))
    .flatMap(({ matcher }) => matcher.split("|").map((name) => name.trim()));
  const plain = matchers.every((name) => /^[\w-]+$/.test(name));
  const lost = plain ? matchers.join(", ") : "every tool that writes";
  warn(`\`hooks\` are not run${lost && `, so what they guard is blocked: ${lost}`}.`);
  return plain ? matchers : undefined;
}
