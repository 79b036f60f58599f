import { posix } from "node:path";
import { z } from "zod";
import type { Prompts } from "../lib/prompts.ts";
import { validated } from "../lib/reading/validation.ts";
import type { Outcome, Reading, Step, Stored, ToolResult, Work } from "../sessions/index.ts";
import type { Sql } from "../storage/database.ts";
import type { Action } from "../workspace/index.ts";

/** What a call may change: nothing; only the session or the agent's own notes; or files, or anything outside Baton. */
export type Access = "read" | "own" | "write";

/** Something a model can call. The stream, the summaries, the console and the permissions know only this of it. */
export interface Tool {
  name: string;
  /** Without one, it is `prompts/tools/<name>.md`. */
  description?: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
  /** By command, for a tool that an agent may be allowed in part. A read-only step is offered nothing that writes. */
  access: Access | Record<string, Access>;
  /** An agent cannot work without it, so no file can take it away. */
  essential?: true;
  /** It is granted and withheld with this other tool. */
  partOf?: string;
  /** Its names in other agents' files, each with the commands that it stands for, if not for all. */
  aliases?: Record<string, string[]>;
  /** How a call reads to people. `arg` gives an argument's text, and nothing if it is missing or is no text. */
  reads?(arg: (name: string) => string): Partial<Reading>;
  /** Checks a call's arguments. A string says what is wrong with them, in words for the model. */
  plan(args: Record<string, unknown>, setting: Setting): Plan | string;
}

/** What a tool may know of the call's surroundings. */
export interface Setting {
  prompts: Prompts;
  /** The repository's absolute path, as commands see it. */
  root?: string;
  /** Whom the caller may delegate to. */
  team?: readonly string[];
  /** The caller's own notes, if it has any. */
  pad?: { entries: readonly Stored[]; maxChars: number };
  /** Baton's database, where the caller is an agent. */
  sql?: Sql;
  /** Among the calls of its turn. */
  position?: number;
}

/** What a valid call would do. */
export type Plan = {
  /** What permission rules are matched against. */
  subjects: string[];
  /** Which of the commands in the tool's `access` this is. */
  command?: string;
  /** Ask the user unless a rule decides. */
  asks?: boolean;
  /** The one subject is a shell command line. */
  shell?: true;
  /** The hosts that its actions are to reach, which the user may have to grant. */
  hosts?: string[];
  /** The path that it reads or changes, whose folder may have instructions for the agent. */
  path?: string;
  /** How the turn ends once the whole batch has run. */
  outcome?: Outcome;
} & (
  | Work
  /** For calls that a human or a child answers: undefined until then. */
  | { await(step: Step, key: string): Promise<ToolResult | undefined> }
);

interface Declaration<Args> extends Omit<Tool, "parameters" | "plan"> {
  args: z.ZodType<Args>;
  /** A call that a crash cut short may be run again. One that only reads always may. */
  repeatable?: true;
  plan(args: Args, setting: Setting): Plan | string;
}

export function defineTool<Args>({ args: schema, repeatable, plan, ...tool }: Declaration<Args>): Tool {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input", override: dropSafeBounds });
  return {
    ...tool,
    parameters,
    plan(args, setting) {
      // Models that are trained on strict schemas send null for what they mean to leave out.
      const given = Object.entries(args).filter(([, value]) => value !== null);
      const known = Object.keys(parameters.properties ?? {});
      const unknown = given.flatMap(([name]) => (known.includes(name) ? [] : `\`${name}\``));
      if (unknown.length > 0)
        return `There is no argument ${unknown.join(" or ")}. The arguments are: ${known.join(", ")}.`;
      const parsed = validated(schema, Object.fromEntries(given));
      const planned = parsed.success ? plan(parsed.data, setting) : z.prettifyError(parsed.error);
      if (typeof planned === "string") return planned;
      const access = typeof tool.access === "string" ? tool.access : tool.access[planned.command ?? ""];
      return { repeatable: repeatable ?? access === "read", ...planned };
    },
  };
}

/** zod bounds every integer by 2^53, which costs tokens and tells a model nothing. */
function dropSafeBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}

/** The plan of a call that is one action in the checkout. */
export function acting(action: Action, subjects: string[]): Plan {
  return {
    subjects,
    async run({ act }) {
      const { ok, output, image } = await act(action);
      return { ok, output, ...(image && { images: [image] }) };
    },
  };
}

/** A path in the one spelling that permission rules see: relative to the repository, if it lies there. */
export function normalPath(path: string, { root }: Pick<Setting, "root"> = {}): string {
  const normal = posix.normalize(path);
  return root && `${normal}/`.startsWith(`${root}/`) ? normal.slice(root.length + 1) || "." : normal;
}

/** The plan of a call that only replies. */
export function replying(output: string): Plan {
  return { subjects: [], repeatable: true, run: async () => ({ ok: true, output }) };
}
