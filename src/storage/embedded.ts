import { existsSync } from "node:fs";
import { mkdir, open } from "node:fs/promises";
import { join } from "node:path";
import { tryLock } from "fs-native-extensions";
import type { Logger } from "pino";
import { Failure } from "../lib/failure.ts";
import { leaveWasmUnoptimised } from "../lib/runtime/engine.ts";
import { Ticker } from "../lib/timing/ticker.ts";
import { Backend } from "./backend.ts";
import { type Database, embeddedFolder, type Sql } from "./database.ts";
import { Disk } from "./disk.ts";

/** PGlite has no background processes, so nothing else would reclaim dead rows or trim its write-ahead log. */
const USES_BETWEEN_UPKEEP = 2_000;
const UPKEEP_MS = 1_000;

/** Postgres inside this process, kept in `dataDir`. It survives a crash of the process, not a loss of power. */
export async function openEmbedded(dataDir: string, log: Logger, disk = new Disk(dataDir, log)): Promise<Database> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  // PGlite lets two processes share a folder and lose each other's rows. The kernel frees this lock after any crash.
  const lock = await open(join(dataDir, "database.lock"), "a+");
  if (!tryLock(lock.fd)) {
    await lock.close();
    throw new Failure(
      "database_locked",
      `Another Baton is using the embedded database in ${dataDir}. Stop it, give this one its own BATON_DATA_DIR, or set BATON_DATABASE_URL to share a Postgres server.`,
    );
  }
  leaveWasmUnoptimised();
  const folder = embeddedFolder(dataDir);
  if (!existsSync(folder)) await disk.expectRoom();
  const backend = new Backend(folder, disk, log);
  await backend
    .use(async () => {})
    .catch(async (error: unknown) => {
      await lock.close();
      throw error;
    });

  const query: Sql["query"] = (text, values) => backend.use((sql) => sql.query(text, values));
  /** A table at a time, so that other statements get their turn. */
  async function tidy(): Promise<void> {
    const tables = await query<{ name: string }>(
      "select format('%I.%I', schemaname, tablename) as name from pg_tables where schemaname like 'baton%'",
    );
    for (const { name } of tables) await query(`vacuum analyze ${name}`);
    await query("checkpoint");
  }
  let tidiedAt = 0;
  const upkeep = new Ticker(
    "tidy the database",
    UPKEEP_MS,
    async () => {
      if (backend.uses - tidiedAt < USES_BETWEEN_UPKEEP) return;
      tidiedAt = backend.uses;
      await tidy();
    },
    log,
  );

  return {
    embedded: true,
    queueConnection: {
      backend: "pglite",
      db: {
        executeSql: async (text, values) => ({ rows: await query(text, values?.length ? values : undefined) }),
        listen: (channel, listener) => backend.listen(channel, listener),
      },
    },
    query,
    transaction: (work) =>
      backend.use(async (sql) => {
        await sql.script("begin");
        const result = await work(sql);
        await sql.script("commit");
        return result;
      }),
    async close(): Promise<void> {
      await upkeep.stop();
      await backend.close();
      await lock.close();
    },
  };
}
