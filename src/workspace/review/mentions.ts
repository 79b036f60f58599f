// The files are searched here and not by `git grep`, which reports only one of two texts that overlap unless it prints
// whole lines, and then prints most of a repository for one short text.

import { posix } from "node:path";
import { Failure } from "../../lib/failure.ts";
import { breathe } from "../../lib/timing/pace.ts";
import type { Site } from "../checkout/commands.ts";
import { readBlobs } from "../store/trees.ts";
import type { Checkout } from "../types.ts";
import { testsOf } from "./suite.ts";

const MAX_TEXTS = 1_000;
const MAX_TEXT_LENGTH = 1_000;
/** The bytes that are searched: of one file, through one git process, and in all. */
const MAX_BYTES = { file: 1_000_000, batch: 24_000_000, total: 240_000_000 };
/** As far as git looks for a NUL to call a file binary. */
const SNIFFED_BYTES = 8_000;

const WORD = String.raw`[\p{L}\p{N}_]`;
const [BEGINS_WORD, ENDS_WORD] = [new RegExp(`^${WORD}`, "u"), new RegExp(`${WORD}$`, "u")];

interface Blob {
  oid: string;
  size: number;
}

/** A text that is empty, is longer than `MAX_TEXT_LENGTH` or has several lines is never found. */
export async function findMentions(
  site: Site,
  checkout: Checkout,
  texts: readonly string[],
): Promise<{ found: string[] }> {
  const { store, settings } = site;
  if (texts.length > MAX_TEXTS) {
    const message = `At most ${MAX_TEXTS} texts can be looked for at once. Send fewer.`;
    throw new Failure("invalid_request", message, { param: "texts" });
  }
  await store.requireTrees(checkout);
  const wanted = [...new Set(texts)].filter((text) => /^[^\n]+$/.test(text) && text.length <= MAX_TEXT_LENGTH);
  if (wanted.length === 0) return { found: [] };

  const missing = new Set(wanted);
  const isTest = testsOf(settings);
  const blobs = new Map<string, Blob>();
  for (const entry of await store.git.fields(["ls-tree", "-r", "-l", "-z", checkout.tree])) {
    const [, oid = "", size, path = ""] = /^\d+ \w+ (\w+) +(\S+)\t(.*)/s.exec(entry) ?? [];
    await breathe();
    if (isTest(path)) continue;
    for (const name of [...path.split("/").slice(0, -1), posix.parse(path).name]) missing.delete(name);
    if (Number(size) <= MAX_BYTES.file) blobs.set(oid, { oid, size: Number(size) });
  }

  let pattern = patternFor(missing);
  for (const batch of batchesOf([...blobs.values()])) {
    if (missing.size === 0) break;
    for (const blob of await readBlobs(store, batch)) {
      if (!blob || blob.subarray(0, SNIFFED_BYTES).includes(0)) continue;
      const content = blob.toString();
      // After a hit the search goes on from the same place, where another text may begin too.
      for (let hit = pattern.exec(content); hit; hit = pattern.exec(content)) {
        missing.delete(hit[0]);
        pattern = patternFor(missing);
        pattern.lastIndex = hit.index;
        await breathe();
      }
      await breathe();
    }
  }
  return { found: wanted.filter((text) => !missing.has(text)) };
}

/** The smallest come first, so that it is data and bundles that a huge repository leaves unread. */
function batchesOf(blobs: Blob[]): string[][] {
  const batches: string[][] = [];
  let total = 0;
  for (const { oid, size } of blobs.sort((a, b) => a.size - b.size)) {
    total += size;
    if (total >= MAX_BYTES.total) break;
    const at = Math.floor(total / MAX_BYTES.batch);
    batches[at] ??= [];
    batches[at].push(oid);
  }
  return batches;
}

/** Texts with the same kinds of ends share one test of them, which is what takes time to compile. */
function patternFor(texts: ReadonlySet<string>): RegExp {
  const groups = [true, false].flatMap((begins) =>
    [true, false].flatMap((ends) => {
      const alike = [...texts].filter((text) => BEGINS_WORD.test(text) === begins && ENDS_WORD.test(text) === ends);
      const choice = alike.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
      return alike.length === 0 ? [] : `${begins ? `(?<!${WORD})` : ""}(?:${choice})${ends ? `(?!${WORD})` : ""}`;
    }),
  );
  return new RegExp(groups.join("|") || "(?!)", "gu");
}
