import pino from "pino";
import { expect, test } from "vitest";
import { openDatabase } from "../../src/storage/open.ts";
import { freshStorage } from "../support/storage.ts";

const open = (env) =>
  openDatabase({ dataDir: env.BATON_DATA_DIR, databaseUrl: env.BATON_DATABASE_URL }, pino({ level: "silent" }));

test("a failed transaction leaves nothing, and a schema from a newer Baton is refused untouched", async () => {
  const env = await freshStorage();
  const database = await open(env);
  const insert = (sql, version) => sql.query("insert into baton.migrations (version) values ($1)", [version]);

  await expect(database.transaction((sql) => insert(sql, 998).then(() => sql.query("nonsense")))).rejects.toThrow(
    "syntax",
  );
  await insert(database, 999);
  expect(await database.query("select version::int from baton.migrations where version > 900")).toEqual([
    { version: 999 },
  ]);
  await database.close();

  await expect(open(env)).rejects.toThrow("Upgrade Baton");
});

test("servers that start together share Postgres, and never the embedded database", async () => {
  const env = await freshStorage();

  const opened = await Promise.allSettled([open(env), open(env), open(env)]);
  await Promise.all(opened.map(({ value }) => value?.close()));

  const refusals = opened.flatMap(({ reason }) => reason?.code ?? []);
  expect(refusals).toEqual(env.BATON_DATABASE_URL ? [] : ["database_locked", "database_locked"]);
});
