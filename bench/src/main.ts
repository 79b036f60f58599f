import { cpus, totalmem } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import pg from "pg";
import type { Setting } from "./contenders.ts";
import { chain } from "./measures/chain.ts";
import { checkout } from "./measures/checkout.ts";
import { steps } from "./measures/steps.ts";
import { streams } from "./measures/streams.ts";

const MEASURES = new Map(Object.entries({ steps, chain, streams, checkout }));

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { quick: { type: "boolean" }, only: { type: "string", multiple: true }, profile: { type: "string" } },
});
const postgres = process.env.TEST_DATABASE_URL ?? fail("Run `npm run bench`, or name a Postgres in TEST_DATABASE_URL.");
const chosen = (positionals.length > 0 ? positionals : [...MEASURES.keys()]).map(
  (name) => MEASURES.get(name) ?? fail(`There is no measure ${name}. Choose from: ${[...MEASURES.keys()].join(", ")}.`),
);
const setting: Setting = {
  postgres,
  quick: values.quick === true,
  only: values.only,
  profile: values.profile && resolve(values.profile),
};

console.log(await machine());
for (const measure of chosen) await measure(setting);

async function machine(): Promise<string> {
  const client = new pg.Client(postgres);
  await client.connect();
  const sql = "select current_setting('server_version') as version, current_setting('fsync') as fsync";
  const { rows } = await client.query(sql).finally(() => client.end());
  const hardware = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  return `${hardware}; Node ${process.version}; Postgres ${rows[0].version}, fsync ${rows[0].fsync}`;
}

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}
