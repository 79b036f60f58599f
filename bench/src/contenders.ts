import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pg from "pg";
import { KEY } from "./client.ts";
import { type ServerProcess, startServer } from "./processes.ts";

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

const PEERS = {
  Floor: [path("peers/floor.js")],
  DBOS: [path("peers/dbos.js")],
  LangGraph: [path("peers/langgraph.js")],
  "LangGraph, delta": [path("peers/langgraph.js"), "delta"],
};
export type Name = "Baton" | keyof typeof PEERS;

export interface Setting {
  /** A Postgres in which databases may be created. */
  postgres: string;
  quick: boolean;
  /** Where Baton's CPU profiles go. */
  profile?: string;
  /** Leaves the others out. */
  only?: string[];
}

export interface Contender extends ServerProcess {
  upstream: string;
  database: pg.Client;
}

/** Runs `measure` on a fresh process with a fresh database and upstream, and removes all three. */
export async function withContender<T>(
  name: Name,
  setting: Setting,
  measure: (contender: Contender) => Promise<T>,
  pacedTokens = 0,
): Promise<T> {
  const cleanups: (() => Promise<unknown>)[] = [];
  try {
    const admin = new pg.Client(setting.postgres);
    await admin.connect();
    cleanups.push(() => admin.end());
    const databaseName = `bench_${randomUUID().replaceAll("-", "")}`;
    await admin.query(`create database ${databaseName}`);
    cleanups.push(() => admin.query(`drop database ${databaseName} with (force)`));
    const url = Object.assign(new URL(setting.postgres), { pathname: databaseName }).href;
    const database = new pg.Client(url);
    await database.connect();
    cleanups.push(() => database.end());

    const folder = await mkdtemp(join(tmpdir(), "baton-bench-"));
    cleanups.push(() => rm(folder, { recursive: true }));
    const upstream = await startServer([path("upstream.js"), String(pacedTokens)]);
    cleanups.push(upstream.stop);
    const env = { OPENAI_BASE_URL: `${upstream.origin}/v1`, OPENAI_API_KEY: KEY };
    const server = await (name === "Baton"
      ? startBaton(setting, folder, { ...env, BATON_DATABASE_URL: url })
      : startServer(PEERS[name], { ...env, DATABASE_URL: url }));
    cleanups.push(server.stop);
    return await measure({ ...server, upstream: upstream.origin, database });
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

/** Each contender's result, one after the other. */
export async function compare<T>(
  names: Name[],
  setting: Setting,
  measure: (contender: Contender) => Promise<T>,
): Promise<[Name, T][]> {
  const results: [Name, T][] = [];
  for (const name of names) {
    if (setting.only?.includes(name) !== false) results.push([name, await withContender(name, setting, measure)]);
  }
  return results;
}

function startBaton({ profile }: Setting, folder: string, env: Record<string, string>): Promise<ServerProcess> {
  const flags = profile ? ["--cpu-prof", "--cpu-prof-interval=200", `--cpu-prof-dir=${profile}`] : [];
  const command = [path("../../dist/src/cli/main.js"), "serve", "--port=0", `--config=${path("../baton.yaml")}`];
  return startServer([...flags, ...command], { ...env, BATON_API_KEY: KEY, BATON_DATA_DIR: folder });
}
