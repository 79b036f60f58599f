import { createHash } from "node:crypto";
import { Failure } from "../../lib/failure.ts";
import { breathe } from "../../lib/timing/pace.ts";
import type { ListedFile } from "../store/diff.ts";
import type { Store } from "../store/store.ts";
import { type Entry, readBlobs } from "../store/trees.ts";
import type { Hunk } from "../types.ts";
import { sectionsOf } from "./patch.ts";
import type { Shown } from "./shown.ts";

const ID_LENGTH = 12;

/** A file that can be approved in parts. */
export interface Divided {
  before: Entry;
  after: Entry;
  hunks: Hunk[];
}

/**
 * The hunks of those `files` that the diff shows whole and in one piece. One that has become a link is in two.
 * An id depends on both whole versions, since equal hunks can lie at several places in a file.
 */
export async function divide({ patch, edits }: Shown, files: readonly ListedFile[]): Promise<Map<ListedFile, Divided>> {
  const whole = patch.clipped ? patch.text.slice(0, patch.text.lastIndexOf("\ndiff --git ") + 1) : patch.text;
  const sections = new Map(sectionsOf(whole).map((section) => [section.path, section]));
  const byPath = new Map(edits.map((edit) => [edit.path, edit]));
  const ids = new Set<string>();
  function idOf(...parts: unknown[]): string {
    const id = createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, ID_LENGTH);
    if (ids.has(id)) return idOf(id, ...parts);
    ids.add(id);
    return id;
  }

  const divided = new Map<ListedFile, Divided>();
  for (const file of files) {
    const section = sections.get(file.path);
    if (!section || section.oldPath !== file.old_path) continue;
    const before = byPath.get(file.old_path ?? file.path)?.before ?? null;
    const after = byPath.get(file.path)?.after ?? null;
    if (before && after && typeOf(before) !== typeOf(after)) continue;
    const hunks: Hunk[] = [];
    for (const { body: _body, ...hunk } of section.hunks) {
      hunks.push({ id: idOf(file.path, file.old_path, before, after, hunk.header), ...hunk });
      await breathe();
    }
    divided.set(file, { before, after, hunks });
  }
  return divided;
}

/**
 * The file with only the hunks that `ids` name. Its lines come from the two blobs and not from the diff's text, which
 * has lost whatever is not UTF-8.
 */
export async function withHunks(store: Store, file: Divided, ids: ReadonlySet<string>): Promise<Entry> {
  const { before, after, hunks } = file;
  const chosen = hunks.filter(({ id }) => ids.has(id));
  if (!before || !after || chosen.length === hunks.length) return after;
  const [old, now] = await readBlobs(store, [before.oid, after.oid]);
  if (!old || !now) throw new Failure("git_failed", `The store lacks the blob ${old ? after.oid : before.oid}.`);

  const [takeOld, takeNew] = [lineReader(old), lineReader(now)];
  const parts = chosen.flatMap(({ old_start, old_lines, new_start, new_lines }) => {
    const kept = takeOld(old_start);
    takeOld(old_start + old_lines);
    takeNew(new_start);
    return [kept, takeNew(new_start + new_lines)];
  });
  const input = Buffer.concat([...parts, takeOld(Number.POSITIVE_INFINITY)]);
  return { mode: after.mode, oid: await store.git.text(["hash-object", "-w", "--stdin"], { input }) };
}

/** Each call gives the bytes from where the last one ended to the start of the line `until`. */
function lineReader(bytes: Buffer): (until: number) => Buffer {
  let [line, offset] = [1, 0];
  return (until) => {
    const start = offset;
    for (; line < until && offset < bytes.length; line++) offset = bytes.indexOf(0x0a, offset) + 1 || bytes.length;
    return bytes.subarray(start, offset);
  };
}

/** The digits of a mode that tell a file from a link or a submodule. */
function typeOf({ mode }: NonNullable<Entry>): string {
  return mode.slice(0, 2);
}
