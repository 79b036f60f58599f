import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { shipped } from "../../src/lib/runtime/package.ts";
import { create } from "../support/client.ts";
import { startGitea } from "../support/gitea.ts";
import { tempDir } from "../support/repo.ts";
import { startUpstream } from "../support/upstream.ts";

/** The page's commands, without the lines in which a reader puts in a value. */
async function commands(): Promise<string> {
  const page = await readFile("docs/tutorial.md", "utf8");
  const blocks = [...page.matchAll(/^```sh\n(.*?)^```$/gms)].map(([, block]) => block);
  return blocks.join("").replaceAll(/^.*…$/gm, "");
}

const testOf = (items, total) => `require("node:assert").equal(require("./cart.js").total(${items}), ${total});\n`;

test("the tutorial's commands go from an install to a pull request", { timeout: 900_000 }, async () => {
  const [home, upstream, { origin, owner }] = await Promise.all([tempDir(), startUpstream(), startGitea()]);
  await owner("POST", "/user/repos", { name: "shop", private: true, default_branch: "main" });
  await execa("git", ["clone", "--quiet", shipped(), join(home, "baton")]);
  await writeFile(
    join(home, ".gitconfig"),
    `[user]\nname = Reader\nemail = reader@example.com\n[http "${origin}"]\nextraHeader = Authorization: token ${owner.token}\n`,
  );
  const fix = { command: "str_replace", path: "cart.js", old_str: "item.price", new_str: "item.price * item.quantity" };
  upstream.on("doctor", { calls: [{ name: "echo", args: { word: "baton" } }] });
  upstream
    .willCall("file_editor", fix)
    .willCall("file_editor", create("several.test.js", testOf("[{ price: 5, quantity: 3 }]", 15)))
    .willCall("task_done", { summary: "The total counts quantities." })
    .willCall("file_editor", create("empty.test.js", testOf("[]", 0)))
    .willCall("task_done", { summary: "An empty cart is tested." })
    .willCall("file_editor", create("README.md", "total() adds up a cart.\n"))
    .willCall("task_done", { summary: "Wrote the README." });

  // With no terminal to ask at, `baton run` leaves the review open and exits with 2, as it does for a reader who quits.
  const script = `trap 'status=$?; echo "exit $status: $BASH_COMMAND"; ((status == 2)) || exit' ERR\n${await commands()}`;
  const { all } = await execa("bash", ["-c", script], {
    cwd: join(home, "baton"),
    all: true,
    stdin: "ignore",
    env: {
      HOME: home,
      GIT_CONFIG_GLOBAL: join(home, ".gitconfig"),
      PATH: `${join(home, "bin")}:${process.env.PATH}`,
      npm_config_prefix: home,
      npm_config_cache: (await execa("npm", ["config", "get", "cache"])).stdout,
      OPENAI_API_KEY: "a-key-for-the-scripted-model",
      OPENAI_BASE_URL: upstream.url,
      REPOSITORY: `${origin}/owner/shop.git`,
      FORGE_TOKEN: owner.token,
      FORGE_KIND: "gitea",
    },
  });

  expect(all.match(/^exit .*/gm)).toEqual(['exit 2: baton run "The total ignores quantities. Fix it, and add a test"']);
  expect(all).toContain("The new tests fail without this change and pass with it.");
  const git = async (...args) => (await execa("git", args, { cwd: join(home, "shop") })).stdout;
  expect(await git("show", "--name-only", "--format=", "main")).toBe("cart.js\nempty.test.js\nseveral.test.js");
  expect(await git("status", "--short")).toBe("");
  const [pull] = await owner("GET", "/repos/owner/shop/pulls");
  expect(all).toContain(pull.html_url);
  expect(pull.body).toContain("Wrote the README.");
  expect(await owner("GET", "/repos/owner/shop/pulls/1/files")).toMatchObject([{ filename: "README.md" }]);
});
