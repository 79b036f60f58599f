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
  name: Name;
  upstream: string;
  database: pg.Client;
}

type Cleanups = (() => Promise<unknown>)[];

/** Runs `measure` on fresh processes, each with a database and an upstream of its own, and then removes them all. */
export async function withContenders<T>(
  names: Name[],
  setting: Setting,
  measure: (contenders: Contender[]) => Promise<T>,
  upstreamArgs: number[] = [],
): Promise<T> {
  const cleanups: Cleanups = [];
  try {
    const contenders: Contender[] = [];
    for (const name of names) {
      if (setting.only?.includes(name) !== false) contenders.push(await start(name, setting, upstreamArgs, cleanups));
    }
    return await measure(contenders);
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

async function start(name: Name, setting: Setting, upstreamArgs: number[], cleanups: Cleanups): Promise<Contender> {
  async function connect(url: string): Promise<pg.Client> {
    const client = new pg.Client(url);
    await client.connect();
    cleanups.push(() => client.end());
    return client;
  }
  const [admin, databaseName] = [await connect(setting.postgres), `bench_${randomUUID().replaceAll("-", "")}`];
  await admin.query(`create database ${databaseName}`);
  cleanups.push(() => admin.query(`drop database ${databaseName} with (force)`));
  const url = Object.assign(new URL(setting.postgres), { pathname: databaseName }).href;
  const database = await connect(url);

  const folder = await mkdtemp(join(tmpdir(), "baton-bench-"));
  cleanups.push(() => rm(folder, { recursive: true }));
  const upstream = await startServer([path("upstream.js"), ...upstreamArgs.map(String)]);
  cleanups.push(upstream.stop);
  const env = { OPENAI_BASE_URL: `${upstream.origin}/v1`, OPENAI_API_KEY: KEY };
  const server = await (name === "Baton"
    ? startBaton(setting, folder, { ...env, BATON_DATABASE_URL: url })
    : startServer(PEERS[name], { ...env, DATABASE_URL: url }));
  cleanups.push(server.stop);
  return { ...server, name, upstream: upstream.origin, database };
}

/** Each contender's results over some rounds. They take turns, so that a machine's slow spell falls on all alike. */
export async function inTurns<T>(
  contenders: Contender[],
  rounds: number,
  take: (contender: Contender, round: number) => Promise<T>,
): Promise<T[][]> {
  const results = contenders.map((): T[] => []);
  for (let round = 0; round < rounds; round++) {
    if (process.stderr.isTTY) process.stderr.write(`\x1b[KRound ${round + 1} of ${rounds}\r`);
    for (const [index, contender] of contenders.entries()) results[index]?.push(await take(contender, round));
  }
  return results;
}

function startBaton({ profile }: Setting, folder: string, env: Record<string, string>): Promise<ServerProcess> {
  const flags = profile ? ["--cpu-prof", "--cpu-prof-interval=200", `--cpu-prof-dir=${profile}`] : [];
  const command = [path("../../dist/src/cli/main.js"), "serve", "--port=0", `--config=${path("../baton.yaml")}`];
  return startServer([...flags, ...command], { ...env, BATON_API_KEY: KEY, BATON_DATA_DIR: folder });
}
