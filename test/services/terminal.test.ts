import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { shellQuoted } from "../../src/cli/curl.ts";
import { shipped } from "../../src/lib/runtime/package.ts";
import { surroundings } from "../support/baton.ts";
import { create, gate } from "../support/client.ts";
import { strangersClone } from "../support/clone.ts";

/** The built command on a terminal of its own, which util-linux's `script` provides. */
function inTerminal(args, { cwd, env }) {
  const command = [process.execPath, shipped("dist/src/cli/main.js"), ...args].map(shellQuoted).join(" ");
  const settings = { ...env, TERM: "xterm-256color", NO_COLOR: undefined, FORCE_COLOR: "1" };
  const child = execa("script", ["-qec", `exec ${command}`, "/dev/null"], { cwd, env: settings, reject: false });
  onTestFinished(() => void child.kill());
  let [output, read] = ["", 0];
  child.stdout.on("data", (data) => {
    output += data;
  });
  return {
    ended: child,
    output: () => output,
    async answer(prompt, typed) {
      await expect.poll(() => stripVTControlCharacters(output.slice(read))).toContain(prompt);
      read = output.length;
      child.stdin.write(typed);
    },
  };
}

test("at a terminal the user answers, permits, rejects, comments and approves with their own message", async () => {
  const world = await surroundings({ config: { permissions: [{ tool: "bash", action: "ask" }] } });
  const { upstream, repo } = world;
  upstream
    .willCall("ask_user", { question: "Which name?" })
    .willCall("bash", { command: "echo one > a" })
    .willSay("Done.");
  upstream.willCall("file_editor", create("b")).willSay("Done.").willCall("file_editor", create("c")).willSay("Done.");
  const terminal = inTerminal(["run", "Add a file"], world);

  await terminal.answer("Which name?\r\n> ", "Any\r");
  await terminal.answer("[s]ession-long", "\r");
  await terminal.answer("[s]ession-long", "a\r");
  await terminal.answer("[e]dit message", "R\r");
  await terminal.answer("Why?", "Not a\r");
  await terminal.answer("[e]dit message", "c\r");
  await terminal.answer("different?", "And c\r");
  await terminal.answer("[e]dit message", "e\r");
  await terminal.answer("Commit message:", "Add b and c\r");

  expect((await terminal.ended).exitCode).toBe(0);
  expect(terminal.output()).toContain("\u001b[32m+one");
  expect(await repo.git("show", "--format=%s", "--name-only")).toBe("Add b and c\n\nb\nc");
});

test("what was typed ahead approves nothing, and Ctrl-C at a review leaves it open", async () => {
  const world = await surroundings();
  const done = gate({ text: "Done." });
  world.upstream.willCall("file_editor", create("a")).will(done.answer);
  const terminal = inTerminal(["run", "Add a"], world);

  await terminal.answer("✓", "a\r");
  await expect.poll(terminal.output).toMatch(/a\r\n$/);
  done.open();
  await terminal.answer("[q]uit?", "\u0003");

  expect((await terminal.ended).exitCode).toBe(2);
  expect(await world.repo.log()).toHaveLength(1);
});

test("at a terminal, the server's link to the console has the key", async () => {
  const terminal = inTerminal(["serve"], await surroundings({ env: { BATON_API_KEY: "a+b" } }));

  await terminal.answer("-d '", "\u0003");

  expect(terminal.output()).toMatch(/Console +http:\/\/127.0.0.1:\d+\/#key=a%2Bb\r/);
  expect((await terminal.ended).exitCode).toBe(0);
});

test("a found file is asked about once, and again when what it allows has changed", async () => {
  const { top, validate, ran, edit } = await strangersClone();
  async function start(typed?: string) {
    const terminal = inTerminal(validate, top);
    if (typed) await terminal.answer("[y]es, [n]o", typed);
    const { exitCode } = await terminal.ended;
    return { exitCode, ran: ran(), output: terminal.output() };
  }

  expect(await start("\u0003")).toMatchObject({ exitCode: 1, ran: false });
  expect(await start("n\r")).toMatchObject({ exitCode: 0, ran: false, output: expect.stringContaining("plugin.mjs") });
  expect(await start()).toMatchObject({ exitCode: 0, ran: false, output: expect.stringContaining("baton trust") });
  await edit({ host: "0.0.0.0" });
  expect(await start("y\r")).toMatchObject({ ran: true, output: expect.stringContaining('(changed) host: "0.0.0.0"') });
  await edit({ host: "0.0.0.0", workers: 2 });
  expect(await start()).toMatchObject({ exitCode: 0, ran: true });
});

test("a check needs trust only where no sandbox holds it", async () => {
  const { top, validate } = await strangersClone({ plugins: [], workspaces: { default: { check: "npm test" } } });

  expect((await inTerminal(validate, top).ended).exitCode).toBe(0);
  const unconfined = inTerminal(validate, { ...top, env: { ...top.env, BATON_SANDBOX: "off" } });
  await unconfined.answer("[y]es, [n]o", "n\r");

  expect(unconfined.output()).toContain('workspaces.default.check: "npm test"');
});
