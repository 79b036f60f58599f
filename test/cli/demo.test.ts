import { existsSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { Client } from "../support/client.ts";
import { spawnBaton } from "../support/process.ts";
import { tempDir } from "../support/repo.ts";

test("the demo tells the story, answers its own curl, and cleans up on SIGTERM", async () => {
  const options = { cwd: await tempDir(), env: { BATON_SANDBOX: process.env.TEST_SANDBOX ?? "off" } };
  const demo = await spawnBaton(options, ["demo"], /(http:\/\/\S+)\/v1[\s\S]*For each further step/);
  const output = stripVTControlCharacters(demo.output());

  expect(output.split("\n")[0]).toContain("The model is a SCRIPT");
  expect(output.match(/^(You|Review)\b.*/gm)).toEqual([
    "You: The cart test fails. Please fix it.",
    "Review: [AI] Expect 250 in the cart test",
    expect.stringMatching(/^You reject it/),
    "Review: [AI] Charge for every unit in the cart",
    "You approve it",
    expect.stringMatching(/^You, to best-of-3/),
    "Review: [AI] Charge for every unit in the cart",
    "You approve the winner",
  ]);
  expect(output).toMatch(/Attempt \d of 3 won.*\n.*\n.*It fails the new tests.*\n.*only because tests were changed/);
  expect(output).toContain("The check passes: node --test");
  const log = ["[AI] Charge for every unit in the cart", "Add the cart"];
  expect(output.match(/(?<=^[0-9a-f]{7,} ).*/gm)).toEqual([...log, ...log]);
  expect(output).toContain("\n?? ideas.md\n");

  const [, url] = /curl -N (\S+)/.exec(output);
  const [, body] = /-d '(.*)'/.exec(output);
  const headers = new Headers([...output.matchAll(/-H "(.+?): (.+?)"/g)].map(([, name, value]) => [name, value]));
  const response = await fetch(url, { method: "POST", headers, body });
  expect(response.status).toBe(200);
  expect(await response.text()).toMatch(/"type":"tool_result".*"exit_code":1[\s\S]*"status":"ready"[\s\S]*\[DONE\]/);

  expect(output).toContain(`${demo.baton.origin}/#key=${headers.get("authorization").replace("Bearer ", "")}\n`);
  const baton = new Client(demo.baton.origin, headers.get("authorization").replace("Bearer ", ""));
  expect((await baton.resume({ id: response.headers.get("x-session-id") })).status).toBe("needs_review");

  const [, repository] = /The same bug waits in (.+); Ctrl-C/.exec(output);
  expect(existsSync(repository)).toBe(true);
  expect(await demo.stop("SIGTERM")).toMatchObject({ exitCode: 0, stderr: "" });
  expect(existsSync(repository)).toBe(false);
});
