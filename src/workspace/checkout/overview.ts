import { readdir } from "node:fs/promises";
import { arch, type } from "node:os";
import { basename, dirname, join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { splitFrontMatter } from "../../lib/reading/front-matter.ts";
import { oneLine } from "../../lib/text.ts";
import { statOf } from "../disk.ts";
import { branchOf, currentRef, listIgnored, type Repository } from "../store/repository.ts";
import type { Overview, WorkspaceSettings } from "../types.ts";
import { INSTRUCTION_FILES, readUsersFile } from "./instructions.ts";
import { lentBy, SKILL_FOLDERS } from "./lent.ts";

const MAX_SKILLS = 50;
const MAX_DESCRIPTION_CHARS = 400;
/** Nobody misses these. */
const LITTER = /(^|\/)(__pycache__|\.DS_Store|\.idea|\.vscode|\.claude|\.agents|\.\w+_cache)\/?$|\.(pyc|o|class|log)$/;

const skillSchema = z.object({ name: z.string().optional(), description: z.string().trim().min(1) });

export async function overviewOf(repository: Repository, settings: WorkspaceSettings): Promise<Overview> {
  const { git, root } = repository;
  const guides = INSTRUCTION_FILES.map((name) => `:(glob,icase)*/**/${name}`);
  const [ref, status, ignored, guided, skills] = await Promise.all([
    currentRef(repository),
    git.fields(["status", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=all"]),
    listIgnored(git),
    git
      .with({ GIT_LITERAL_PATHSPECS: "0" })
      .fields(["ls-files", "-z", "--cached", "--others", "--exclude-standard", ...guides]),
    skillsIn(root),
  ]);
  const isLent = lentBy(settings);
  return {
    platform: `${type().replace("Darwin", "macOS")} ${arch()}`,
    branch: branchOf(ref),
    uncommitted: status.map((line) => line.slice(3)),
    absent: ignored.filter(
      (path) => !isLent(path) && !LITTER.test(path) && !settings.dependencies.includes(basename(path)),
    ),
    guided: [...new Set(guided.map((path) => dirname(path)))],
    submodules: (await statOf(join(root, ".gitmodules"))) !== null,
    skills,
  };
}

/** Of two skills with one name, the first folder's counts. One with no description could never be chosen. */
async function skillsIn(root: string): Promise<Overview["skills"]> {
  const skills: Overview["skills"] = [];
  for (const folder of SKILL_FOLDERS) {
    for (const own of (await readdir(join(root, folder)).catch(() => [])).sort()) {
      const files = await readdir(join(root, folder, own)).catch(() => []);
      const path = join(folder, own, files.find((file) => file.toLowerCase() === "skill.md") ?? "SKILL.md");
      const { name = own, description } = skillSchema.safeParse(await fieldsOf(root, path)).data ?? {};
      if (!description || skills.length === MAX_SKILLS || skills.some((skill) => skill.name === name)) continue;
      skills.push({
        name: oneLine(name, MAX_DESCRIPTION_CHARS),
        description: oneLine(description, MAX_DESCRIPTION_CHARS),
        path,
      });
    }
  }
  return skills;
}

/** A skill that cannot be read is left out, and costs no other. */
async function fieldsOf(root: string, path: string): Promise<unknown> {
  const front = splitFrontMatter((await readUsersFile(root, path).catch(() => null)) ?? "");
  try {
    return parse(front?.yaml ?? "", { logLevel: "error" });
  } catch {
    return undefined;
  }
}
