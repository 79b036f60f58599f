import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import pino from "pino";
import { openDatabase } from "../../src/storage/open.ts";

/** Builds `dist` for the tests that start real processes, and one embedded database for the others to copy. */
export default async function setup(project) {
  const scratch = await mkdtemp(join(tmpdir(), "baton-tests-"));
  const dataDir = join(scratch, "template");
  const build = execa("tsc", ["--noCheck"], { preferLocal: true });
  await Promise.all([build, openDatabase({ dataDir }, pino({ level: "silent" })).then((it) => it.close())]);
  project.provide("template", dataDir);
  project.provide("scratch", scratch);
  return () => rm(scratch, { recursive: true, force: true });
}
