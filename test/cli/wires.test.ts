import { cp } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shipped } from "../../src/lib/runtime/package.ts";
import { surroundings } from "../support/baton.ts";
import { runBaton } from "../support/process.ts";

const PROJECT = {
  ".gitignore": "node_modules\n",
  "package.json": '{ "scripts": { "test": "node --test" }, "dependencies": { "picomatch": "^4" } }\n',
  "ignored.js": `const picomatch = require("picomatch");
exports.isIgnored = (path, globs) => picomatch(globs)(path);
`,
  "ignored.test.js": `const { isIgnored } = require("./ignored.js");
require("node:test")("a glob covers hidden files", () => require("node:assert").ok(isIgnored("dist/.cache", ["dist/**"])));
`,
};

test.each([
  ["chat", (url) => ({ OPENAI_BASE_URL: url, BATON_MODEL: "deepseek-v4" }), "/v1/chat/completions"],
  ["responses", (url) => ({ OPENAI_BASE_URL: url, OPENAI_API_KEY: "key", BATON_MODEL: "gpt-6-sol" }), "/v1/responses"],
  [
    "messages",
    (url) => ({ ANTHROPIC_BASE_URL: new URL(url).origin, ANTHROPIC_API_KEY: "key", BATON_MODEL: "claude-opus-5-5" }),
    "/v1/messages",
  ],
])(
  "baton run takes a bug to a verified commit over %s, with no setting but the README's",
  async (_, variables, path) => {
    const { repo, upstream, env } = await surroundings({ files: PROJECT });
    const { OPENAI_BASE_URL, BATON_MODEL_API: _api, ...rest } = env;
    await cp(shipped("node_modules/picomatch"), join(repo.path, "node_modules/picomatch"), { recursive: true });
    const fix = { command: "str_replace", path: "ignored.js", old_str: "(globs)", new_str: "(globs, { dot: true })" };
    upstream.thinkMs = 120;
    upstream
      .will({ reasoning: "See it fail first.", calls: [{ name: "bash", args: { command: "node --test" } }] })
      .will({ reasoning: "Dots are skipped.", text: "I'll allow dots.", calls: [{ name: "file_editor", args: fix }] })
      .willCall("task_done", { summary: "Globs now cover hidden files." });

    const args = ["run", "Fix the failing test", "--check", "node --test", "--approve", "--json"];
    const { stdout } = await runBaton(args, { cwd: repo.path, env: { ...rest, ...variables(OPENAI_BASE_URL) } });

    const commit = await repo.git("rev-parse", "HEAD");
    expect(JSON.parse(stdout)).toMatchObject({ outcome: "committed", commit, review: { verified: true } });
    expect(await repo.read("ignored.js")).toContain("dot: true");
    expect(upstream.steps.at(-1).body.messages[3].content).toMatch(/AssertionError[\s\S]*exit code 1/);
    expect(upstream.requests.slice(-4).map(({ url }) => url)).toEqual([path, path, path, path]);
    expect(upstream.invalid.filter((flaw) => !flaw.includes("use /v1/responses"))).toEqual([]);
  },
);
