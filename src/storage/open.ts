import { existsSync } from "node:fs";
import type { Logger } from "pino";
import Postgrator from "postgrator";
import { Failure, messageOf } from "../lib/failure.ts";
import { shipped } from "../lib/runtime/package.ts";
import { type Database, embeddedFolder, type Sql, type Transaction } from "./database.ts";
import type { Disk } from "./disk.ts";
import { openPostgres } from "./postgres.ts";

/** SQL_ASCII converts nothing, so it gives back the UTF-8 that it was given. */
const ENCODINGS = ["UTF8", "SQL_ASCII"];

interface Where {
  databaseUrl?: string;
  dataDir: string;
}

/** Opens the configured database and brings its schema up to date. */
export function openDatabase(where: Where, log: Logger, disk?: Disk): Promise<Database> {
  return open(where, log, requireUtf8, disk);
}

/** The same, but it creates none. Any encoding will do, since an export is the way out of a wrong one. */
export async function openExistingDatabase(where: Where, log: Logger): Promise<Database> {
  const place = where.databaseUrl ? "at BATON_DATABASE_URL" : `in ${where.dataDir}`;
  const cure = "Give this command the BATON_DATA_DIR or BATON_DATABASE_URL that the server has.";
  const missing = new Failure("bad_config", `Baton has no database ${place}. ${cure}`);
  if (!where.databaseUrl && !existsSync(embeddedFolder(where.dataDir))) throw missing;
  return open(where, log, async (sql) => {
    if ((await sql.query("select from pg_namespace where nspname = 'baton'")).length === 0) throw missing;
  });
}

async function open(where: Where, log: Logger, vet: (sql: Sql) => Promise<void>, disk?: Disk): Promise<Database> {
  const database = where.databaseUrl
    ? openPostgres(where.databaseUrl, log)
    : await (await import("./embedded.ts")).openEmbedded(where.dataDir, log, disk);
  try {
    await database.transaction((sql) => vet(sql).then(() => migrate(sql)));
    return database;
  } catch (error) {
    await database.close();
    if (error instanceof Failure) throw error;
    throw new Failure("database_unavailable", `Cannot set up the database: ${messageOf(error)}.`);
  }
}

async function requireUtf8(sql: Sql): Promise<void> {
  const [row] = await sql.query<{ encoding: string }>("select current_setting('server_encoding') as encoding");
  if (!row || ENCODINGS.includes(row.encoding)) return;
  throw new Failure(
    "bad_config",
    `The database must be UTF8, and this one is ${row.encoding}. Make one with \`createdb -E UTF8 -T template0 NAME\`; \`baton export\` still reads this one.`,
  );
}

/** One transaction under one lock: replicas that start together take turns, and a failure changes nothing. */
export async function migrate(sql: Transaction, version?: number): Promise<void> {
  await sql.script("select pg_advisory_xact_lock(hashtext('baton.migrations')); create schema if not exists baton");
  const migrations = new Postgrator({
    driver: "pg",
    schemaTable: "baton.migrations",
    migrationPattern: shipped("migrations", "*.sql"),
    newline: "LF",
    execQuery: async (text) => ({ rows: await sql.query(text) }),
    execSqlScript: (text) => sql.script(text),
  });
  const [stored, known] = [version ?? (await migrations.getDatabaseVersion()), await migrations.getMaxVersion()];
  if (stored > known) {
    throw new Failure(
      "database_too_new",
      `The database has schema version ${stored}, and this Baton knows up to ${known}. Upgrade Baton.`,
    );
  }
  await migrations.migrate(version?.toString());
}
