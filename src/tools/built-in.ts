import { askUser } from "./ask-user.ts";
import { bash } from "./bash.ts";
import { fileEditor } from "./file-editor.ts";
import { gitTool } from "./git-tool.ts";
import { readOutput } from "./read-output.ts";
import { search } from "./search.ts";
import { taskDone } from "./task-done.ts";
import type { Tool } from "./tool.ts";

export const BUILT_IN_TOOLS: readonly Tool[] = [fileEditor, search, bash, gitTool, readOutput, askUser, taskDone];
