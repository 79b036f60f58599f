import { homedir } from "node:os";
import { basename, dirname } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";
import { Failure } from "../lib/failure.ts";
import { readText } from "../lib/reading/document.ts";
import { type Report, tidy } from "../lib/reading/spelling.ts";
import { type McpEntry, mcpServerSchema } from "./mcp.ts";

const servers = z.record(z.string(), z.unknown()).optional();
const names = z.array(z.string()).optional();

/** All else in such a file is its own program's business. */
const fileSchema = z.object({
  mcpServers: servers,
  mcp_servers: servers,
  servers,
  mcp: z.object({ servers, allowed: names, excluded: names }).default({}),
  allowMCPServers: names,
  excludeMCPServers: names,
});

/** The servers that another program's file lists and does not exclude, as they are written. */
export function serversIn(file: string, warn: (text: string) => void): [string, unknown][] {
  const text = readText(file);
  const errors: ParseError[] = [];
  const json: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [syntax] = errors;
  if (syntax) {
    const line = text.slice(0, syntax.offset).split("\n").length;
    throw new Failure("bad_config", `${file}:${line}: this is not JSON (${printParseErrorCode(syntax.error)}).`);
  }
  const { data, error } = fileSchema.safeParse(json ?? {});
  if (error) throw new Failure("bad_config", `${file}: ${z.prettifyError(error)}`);

  const listed = data.mcpServers ?? data.mcp_servers ?? data.servers ?? data.mcp.servers;
  if (!listed) warn("there is no `mcpServers` or `servers` at its top, so it adds no server.");
  const allowed = data.mcp.allowed ?? data.allowMCPServers;
  const excluded = data.mcp.excluded ?? data.excludeMCPServers;
  return Object.entries(listed ?? {}).filter(
    ([name]) => allowed?.includes(name) !== false && !excluded?.includes(name),
  );
}

/** One of those servers, read as leniently as baton.yaml is. */
export function entryOf(name: string, written: unknown, warn: (text: string) => void): McpEntry {
  const errors: string[] = [];
  const report: Report = (level, path, message) => {
    const text = `\`${[name, ...path].join(".")}\`: ${message}`;
    if (level === "error") errors.push(text);
    else warn(text);
  };
  const { data, error } = mcpServerSchema.safeParse(tidy(mcpServerSchema, written, [], report));
  for (const { path, message } of error?.issues ?? []) report("error", path, message);
  if (!data || errors.length > 0) throw new Failure("bad_config", errors.join("; "));
  return data;
}

/** The project that a file such as `.mcp.json` or `.vscode/mcp.json` belongs to. A user's own files have none. */
export function projectOf(file: string): string | undefined {
  const folder = dirname(file);
  const hidden = (path: string): boolean => basename(path).startsWith(".");
  const project = hidden(file) ? folder : hidden(folder) ? dirname(folder) : undefined;
  return project === homedir() ? undefined : project;
}
