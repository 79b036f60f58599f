import type { Sql } from "../storage/database.ts";
import { askUser } from "./ask-user.ts";
import { bash } from "./bash.ts";
import { delegate } from "./delegate.ts";
import { fileEditor } from "./file-editor.ts";
import { gitTool } from "./git-tool.ts";
import { MEMORY, memoryTool } from "./memory.ts";
import { readOutput } from "./read-output.ts";
import { scratchpad } from "./scratchpad.ts";
import { search } from "./search.ts";
import { taskDone } from "./task-done.ts";
import type { Tool } from "./tool.ts";

const TOOLS = [fileEditor, search, bash, gitTool, readOutput, scratchpad, delegate, askUser, taskDone];

/** Agent files and permission rules are checked against these before there is a database. */
export const BUILT_IN_NAMES = [...TOOLS.map(({ name }) => name), MEMORY];

export function builtInTools(sql: Sql): Tool[] {
  return [...TOOLS, memoryTool(sql)];
}
