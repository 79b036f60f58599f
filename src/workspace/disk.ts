import { randomUUID } from "node:crypto";
import type { Stats } from "node:fs";
import { chmod, lstat, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import type { z } from "zod";

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** The result of a file operation, or null when there is no such file. */
export async function ifPresent<T>(operation: Promise<T>): Promise<T | null> {
  try {
    return await operation;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return null;
    throw error;
  }
}

export function statOf(path: string): Promise<Stats | null> {
  return ifPresent(lstat(path));
}

export function readText(path: string): Promise<string | null> {
  return ifPresent(readFile(path, "utf8"));
}

export async function readJson<T>(path: string, schema: z.ZodType<T>): Promise<T | null> {
  const text = await readText(path);
  return text === null ? null : schema.parse(JSON.parse(text));
}

/** Readers see the old content or the new. `flush` makes that hold through a power cut too. */
export async function writeWhole(path: string, content: string, { flush = false } = {}): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, content, { flush });
  await rename(draft, path);
}

/** Also removes folders that a command or an overlay left without permissions. */
export async function removeFolder(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch {
    await regainAccess(path);
    await rm(path, { recursive: true, force: true, maxRetries: 2 });
  }
}

async function regainAccess(path: string): Promise<void> {
  if (!(await statOf(path))?.isDirectory()) return;
  await ifPresent(chmod(path, 0o700));
  for (const entry of (await ifPresent(readdir(path, { withFileTypes: true }))) ?? []) {
    if (entry.isDirectory()) await regainAccess(join(path, entry.name));
  }
}

/** `path` relative to `root`, or null when it lies outside. */
export function pathWithin(root: string, path: string): string | null {
  const inner = relative(root, path);
  return inner.split(sep)[0] === ".." || isAbsolute(inner) ? null : inner;
}

/** The folders above a repository path, outermost first: `a` and `a/b` for `a/b/c`. */
export function ancestorsOf(path: string): string[] {
  const names = path.split("/");
  return names.slice(1).map((_name, depth) => names.slice(0, depth + 1).join("/"));
}

export function isAtOrUnder(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}
