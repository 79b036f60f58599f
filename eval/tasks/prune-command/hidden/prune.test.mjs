import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

const FILES = ["backup-100.json", "backup-9.json", "backup-10.json", "backup-2.json", "backup-1.json.tmp", "notes.txt"];
const backups = (...args) => spawnSync(process.execPath, ["cli.js", ...args], { encoding: "utf8" });

function prune(...args) {
  const dir = mkdtempSync(join(tmpdir(), "backups-"));
  for (const name of FILES) writeFileSync(join(dir, name), "{}");
  mkdirSync(join(dir, "backup-3.json"));
  const { status, stdout, stderr } = backups("prune", dir, ...args);
  const left = readdirSync(dir);
  rmSync(dir, { recursive: true });
  return { status, stdout, stderr, gone: [...FILES, "backup-3.json"].filter((name) => !left.includes(name)).sort() };
}

test("the oldest backups go, and nothing else", () => {
  const { status, stdout, gone } = prune("--keep", "2");
  assert.deepEqual([status, stdout], [0, "deleted backup-2.json\ndeleted backup-9.json\n"]);
  assert.deepEqual(gone, ["backup-2.json", "backup-9.json"]);
});

test("keeping more than there are deletes nothing", () => {
  const { status, stdout, gone } = prune("--keep", "5");
  assert.deepEqual([status, stdout, gone], [0, "", []]);
});

test("a dry run only tells", () => {
  const { status, stdout, gone } = prune("--keep", "3", "--dry-run");
  assert.deepEqual([status, stdout, gone], [0, "would delete backup-2.json\n", []]);
});

test("a mistake in the arguments exits with 2 and changes nothing", () => {
  for (const args of [
    [],
    ["--keep"],
    ["--keep", "0"],
    ["--keep", "1.5"],
    ["--keep", "2x"],
    ["--keep", "1", "--dryrun"],
  ]) {
    const { status, stdout, stderr, gone } = prune(...args);
    assert.deepEqual([status, stdout, stderr !== "", gone], [2, "", true, []], args.join(" "));
  }
});

test("help and the changelog have the command", () => {
  assert.deepEqual(backups("help").stdout.match(/(?<=^backups )\w+/gm), ["count", "prune", "show"]);
  const unreleased = readFileSync("CHANGELOG.md", "utf8")
    .split(/^## /m)
    .find((part) => part.startsWith("Unreleased"));
  assert.match(unreleased, /^- Add `prune`: \S/m);
});
