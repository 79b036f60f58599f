import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { shipped } from "../../src/lib/runtime/package.ts";
import { APIS } from "../../src/models/types.ts";
import { startBaton, surroundings } from "../support/baton.ts";
import { ofType } from "../support/client.ts";
import { runBaton } from "../support/process.ts";
import { tempDir } from "../support/repo.ts";
import { freePort, launch } from "../support/servers.ts";

/** Where .ci/llama installs llama.cpp. */
const BIN = join(process.env.TEST_LLAMA ?? "/var/tmp/baton-llama", "bin");

/** A real llama.cpp, whose model always thinks, runs `ls`, and after the result says "All done." */
async function startLlama(context = 65_536) {
  const [cwd, port] = [await tempDir(), await freePort()];
  await execa(join(BIN, "python"), [shipped("test/support/reciting-model.py"), "tiny.gguf"], { cwd });
  const template = ["--jinja", "--chat-template-file", shipped("test/support/reciting-model.jinja")];
  const args = `-m tiny.gguf --host 127.0.0.1 --port ${port} --offline --no-webui -t 1 -np 1 -c ${context}`.split(" ");
  await launch(join(BIN, "llama-server"), [...args, ...template], { cwd }, /server is listening/, "SIGKILL");
  return `http://127.0.0.1:${port}/v1`;
}

test.each(APIS)("llama.cpp completes a tool turn over %s, and then another", async (BATON_MODEL_API) => {
  const { baton } = await startBaton({ env: { OPENAI_BASE_URL: await startLlama(), BATON_MODEL_API } });

  const first = await baton.runUntilPaused("What is here?");
  const second = await baton.resume(first, "And now?");

  const events = await baton.events(second);
  expect([first, second]).toMatchObject([
    { status: "completed", step: 2, result: "All done." },
    { status: "completed", step: 4, usage: { llm_calls: 4, estimated: false } },
  ]);
  expect(ofType(events, "thought").map(({ content }) => content)).toEqual(["Let me look.", "Let me look."]);
  expect(ofType(events, "tool_result")[0].output).toContain("README.md");
  expect(ofType(events, "notice")).toEqual([]);
  expect(second.usage.cached_tokens).toBeGreaterThan(0);
});

test.each(APIS)("llama.cpp's refusal of a long prompt over %s is read as an overflow", async (BATON_MODEL_API) => {
  const { baton } = await startBaton({ env: { OPENAI_BASE_URL: await startLlama(2048), BATON_MODEL_API } });

  expect((await baton.complete({ messages: [{ role: "user", content: "Hi" }] })).body.error.code).toBe(
    "context_overflow",
  );
});

test("doctor sees llama.cpp's cache being hit", async () => {
  const world = await surroundings({ env: { OPENAI_BASE_URL: await startLlama() } });

  expect((await runBaton(["doctor"], world)).stdout).toMatch(/✓ model.*calls tools[\s\S]*✓ model.*the cache was hit/);
});
