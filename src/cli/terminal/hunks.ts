import { patchHeader } from "../../lib/showing/patch-header.ts";
import type { ReviewView } from "../../sessions/index.ts";
import type { Selection } from "./client.ts";
import { diffLines, fileLine, painted } from "./paint.ts";
import type { Person } from "./prompt.ts";
import type { Screen } from "./screen.ts";

/** The least that can be approved alone: a hunk, or a file that is chosen by its path. */
interface Part {
  file: ReviewView["files"][number];
  hunk?: string;
  text: string;
}

export function partsOf({ diff, files }: ReviewView): Part[] {
  const patches = diff.split(/(?<=\n)(?=diff --git )/);
  return files.flatMap((file): Part[] => {
    const header = `${patchHeader(file.path, file.old_path)}\n`;
    const patch = patches.filter((it) => it.startsWith(header)).join("");
    const sections = patch.split(/(?<=\n)(?=@@ )/).slice(1);
    if (file.withheld || !file.hunks[0] || file.hunks.length !== sections.length) return [{ file, text: patch }];
    return file.hunks.map(({ id }, at) => ({ file, hunk: id, text: sections[at] ?? "" }));
  });
}

/** Asks about each part in turn. Undefined if the user goes back, or takes nothing. */
export async function askForHunks(person: Person, screen: Screen, review: ReviewView): Promise<Selection | undefined> {
  const parts = partsOf(review);
  const taken: Part[] = [];
  for (const [at, part] of parts.entries()) {
    const question = `Take ${at + 1} of ${parts.length}${part.file.withheld ? " all the same" : ""}?`;
    screen.print("", fileLine(part.file), ...(part.text ? diffLines(part.text) : []), painted("bold", question));
    const choice = await person.choose(["yes", "no", "done (leave the rest)"], "back");
    if (choice === undefined) return undefined;
    if (choice === "yes") taken.push(part);
    else if (choice !== "no") break;
  }
  screen.print("", `You took ${taken.length} of ${parts.length}.`);
  const [hunks, paths] = [
    taken.flatMap(({ hunk }) => hunk ?? []),
    taken.flatMap(({ hunk, file }) => (hunk ? [] : file.path)),
  ];
  return taken[0] && { hunks: hunks[0] ? hunks : undefined, paths: paths[0] ? paths : undefined };
}
