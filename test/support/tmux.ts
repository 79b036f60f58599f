import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { shellQuoted } from "../../src/cli/curl.ts";
import { shipped } from "../../src/lib/runtime/package.ts";
import { tempDir } from "./repo.ts";

const squeezed = (text: string) => text.replace(/\s+/g, "");

/** The built command in a tmux of its own, which shows what a person would see. */
export async function inTmux(args: string[], { cwd, env }, columns = 80) {
  const { PATH, HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM } = process.env;
  const settings = { PATH, HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM, LANG: "C.UTF-8", SHELL: "/bin/sh", ...env };
  const socket = join(await tempDir(), "tmux");
  const tmux = async (...words: string[]) =>
    (await execa("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...words], { env: settings, extendEnv: false }))
      .stdout;
  const command = [process.execPath, shipped("dist/src/cli/main.js"), ...args].map(shellQuoted).join(" ");
  await tmux(
    "new-session",
    "-d",
    "-x",
    `${columns}`,
    "-y",
    "24",
    "-c",
    cwd,
    `trap : INT; ${command}; echo "Exit $?"; read _`,
  );
  onTestFinished(async () => void (await tmux("kill-server")));

  const text = () => tmux("capture-pane", "-p", "-S", "-");
  /** Wherever the lines were broken. */
  const shows = (words: string) =>
    expect
      .poll(text, { timeout: 45_000, interval: 250 })
      .toSatisfy((all: string) => squeezed(all).includes(squeezed(words)), `no "${words}"`);
  const press = (key: string) => tmux("send-keys", key);
  const type = (words: string) => tmux("send-keys", "-l", "--", words);
  const send = (words: string) => type(`${words}\r`);
  return {
    text,
    shows,
    press,
    type,
    send,
    async paste(words: string) {
      await tmux("set-buffer", "--", words);
      await tmux("paste-buffer", "-p");
    },
    async answer(question: string, words: string) {
      await shows(question);
      await send(words);
    },
  };
}
