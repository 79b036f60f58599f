import { join } from "node:path";
import type { ConstructorOptions } from "pg-boss";
import { shipped } from "../lib/runtime/package.ts";

export interface Sql {
  /** Runs one statement. `Row` is the caller's word for what its own SQL returns. An undefined value is null. */
  query<Row = unknown>(text: string, values?: unknown[]): Promise<Row[]>;
}

export interface Transaction extends Sql {
  /** Runs several statements that take no values. */
  script(text: string): Promise<void>;
}

/** Postgres, as a server or inside this process. The same SQL runs on both. */
export interface Database extends Sql {
  /** True when no other process can be using it. */
  readonly embedded: boolean;
  /** How pg-boss reaches the same database. */
  readonly queueConnection: ConstructorOptions;
  /** `work` must query through its argument alone: the embedded database has one connection. */
  transaction<T>(work: (sql: Transaction) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** An embedded database with its tables and no rows, which the build makes. */
export const BLANK = shipped("dist/blank-database.tar.gz");

export function embeddedFolder(dataDir: string): string {
  return join(dataDir, "database");
}

/** How many different statements a connection keeps ready. */
export const MAX_PREPARED = 200;

/** The SQLSTATE of a full disk. */
export const DISK_FULL = "53100";

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof Error && "code" in error && error.code === "23505";
}
