import type { Tool } from "./tool.ts";

/** A set of tools that may come and go, as an MCP server's do. They throw only when aborted. */
export interface Toolbox {
  /** The tools that can be offered now, in a stable order, and what the user should know of those that cannot. */
  list(signal: AbortSignal): Promise<{ tools: Tool[]; warnings: string[] }>;
  /** The tool of this name, or undefined if it is not available now. */
  find(name: string, signal: AbortSignal): Promise<Tool | undefined>;
}

/** `fixed` tools, and then those of `more`. */
export function toolbox(fixed: readonly Tool[], more: Toolbox): Toolbox {
  return {
    async list(signal) {
      const { tools, warnings } = await more.list(signal);
      return { tools: [...fixed, ...tools], warnings };
    },
    find: async (name, signal) => fixed.find((tool) => tool.name === name) ?? more.find(name, signal),
  };
}
