import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { shipped } from "../../src/lib/runtime/package.ts";
import { createRepo, tempDir } from "./repo.ts";

/** A stranger's repository, whose plugin leaves a mark when it is loaded. `validate` is a command that loads it. */
export async function strangersClone(settings: object = {}) {
  const home = await tempDir();
  const mark = join(home, "mark");
  const yaml = (more: object = {}) => stringify({ plugins: ["plugin.mjs"], ...settings, ...more });
  const repo = await createRepo({
    "baton.yaml": yaml(),
    "plugin.mjs": 'import "./lib/mark.mjs";\nexport default { id: "p", version: "1" };\n',
    "lib/mark.mjs": `import { writeFileSync } from "node:fs";\nwriteFileSync(${JSON.stringify(mark)}, "");\n`,
  });
  const env = { HOME: home, XDG_CONFIG_HOME: join(home, "config") };
  return {
    repo,
    top: { cwd: repo.path, env },
    below: { cwd: join(repo.path, "lib"), env },
    validate: ["cards", "validate", shipped("cards/fix-bug.yaml")],
    edit: (more: object) => repo.write("baton.yaml", yaml(more)),
    /** Whether the plugin was loaded since this was last asked. */
    ran() {
      const found = existsSync(mark);
      rmSync(mark, { force: true });
      return found;
    },
  };
}
