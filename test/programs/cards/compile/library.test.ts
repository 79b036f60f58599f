import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { shipped } from "../../../../src/lib/runtime/package.ts";
import { loadCards } from "../../../../src/programs/cards/library.ts";
import { tempDir } from "../../../support/repo.ts";
import { act, CONTEXT, card, codes, sample } from "./rig.ts";

async function folder(files): Promise<string> {
  const dir = await tempDir();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), typeof text === "string" ? text : JSON.stringify(text));
  }
  return dir;
}

test("a broken card costs only itself, and is reported with its file and line", async () => {
  const dir = await folder({
    "team/news.yml": sample("v1"),
    "plain.json": card([act("a")]),
    "broken.yaml": "steps:\n  - id: a\n    action: research\n    next: nowhere",
    "._plain.json": "\0",
  });

  const { cards, warnings, compile } = loadCards(dir, CONTEXT);

  expect(["team/news", "plain", "broken"].map((key) => cards.has(key))).toEqual([true, true, false]);
  expect(warnings.filter((it) => it.includes(dir))).toEqual([
    expect.stringContaining(`${join(dir, "broken.yaml")}:4: unknown_step`),
  ]);
  expect(Object.keys(compile(card([{ id: "a", ref: "plain" }])).compiled.references)).toEqual(["plain.json"]);
});

test("the user's card replaces the built-in one of that name, whatever its extension", async () => {
  const key = readdirSync(shipped("cards"))
    .find((name) => name.endsWith(".yaml"))
    .replace(".yaml", "");

  const { cards, warnings, compile } = loadCards(await folder({ [`${key}.json`]: card([act("a")]) }), CONTEXT);

  expect(cards.get(key).card.name).toBe("test");
  expect(Object.keys(compile(card([{ id: "a", ref: key }])).compiled.references)).toEqual([`${key}.json`]);
  expect(warnings).toContainEqual(expect.stringContaining(`replaces the built-in card \`${key}\``));
});

test("a link does not lead out of the folder", async () => {
  const [dir, outside] = [await folder({}), await folder({ "secret.json": card([act("a")]) })];
  symlinkSync(join(outside, "secret.json"), join(dir, "file.json"));
  symlinkSync(outside, join(dir, "door"));

  const { cards, compile } = loadCards(dir, CONTEXT);

  expect([cards.has("file"), cards.has("door/secret")]).toEqual([false, false]);
  for (const ref of ["file", "door/secret"]) {
    expect(codes(compile(card([{ id: "a", ref }])).errors)).toEqual(["path_escape"]);
  }
});
