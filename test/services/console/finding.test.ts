import { readdir, readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { PHRASES } from "../../../console/src/ui/button-words.ts";
import { shipped } from "../../../src/lib/runtime/package.ts";
import { startBaton } from "../../support/baton.ts";
import { marks, proposal, startCards, v2, write } from "../../support/cards.ts";
import { create } from "../../support/client.ts";
import { button, openConsole, openTab, region, statusOf, textOf } from "./browser.ts";

const PHONE = { width: 375, height: 700 };

test("an old session that needs you is listed, any is found from the keyboard, and a new request notifies", async () => {
  const { baton, upstream, sql } = await startBaton();
  upstream.willCall("ask_user", { question: "Which?" }).willSay("Hello.");
  await baton.runUntilPaused("Paint the shop");
  const original = await baton.runUntilPaused("Greet");
  await sql(
    `insert into baton.sessions (id, owner, state, version, last_seq)
     select 'copy-' || n, owner, state, 0, 0 from baton.sessions, generate_series(1, 200) n where id = $1`,
    [original.id],
  );
  await baton.post(`/sessions/${original.id}/fork`, { step: 1 });
  const page = await openConsole(baton, { permissions: ["notifications"] });
  const sessions = page.getByRole("navigation", { name: "Sessions" });

  await textOf(region(page, "Needs you")).toContain("Paint the shop");
  await expect.poll(() => page.title()).toBe("(1) Baton");
  await page.keyboard.press("Escape");
  await page.keyboard.press("f");
  for (const key of ["ArrowDown", "End", "Home", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await textOf(page.locator(".origins")).toContain("Forked at step 1");
  expect(await sessions.locator("a[tabindex='0']").count()).toBe(1);
  await page.getByRole("link", { name: "the original" }).click();
  await page.waitForURL(new RegExp(original.id));

  await page.keyboard.press("f");
  await page.keyboard.type("SHOP paint");
  await expect.poll(() => sessions.getByRole("link").count()).toBe(1);
  await page.getByLabel("List by status").selectOption("Completed");
  await textOf(sessions).toContain("No session matches");

  await page.evaluate(() => {
    window.raised = [];
    window.Notification = class extends Notification {
      constructor(...args) {
        super(...args);
        window.raised.push(this);
      }
    };
  });
  await button(page, "Notify me when a session needs me").click();
  await page.locator(".sidebar [aria-pressed=true]").waitFor();
  upstream.willCall("ask_user", { question: "How many?" });
  const asking = await baton.runUntilPaused("Order tea");
  await expect
    .poll(() => page.evaluate(() => window.raised.map(({ title, body }) => [title, body])))
    .toEqual([["Order tea", "Question: How many?"]]);
  await page.evaluate(() => window.raised[0].dispatchEvent(new Event("click")));
  await page.waitForURL(new RegExp(asking.id));
});

test("edits read as diffs, a long path keeps its end, and a second review shows what is new", async () => {
  const { baton, upstream } = await startBaton();
  const path = `${"packages/storefront/".repeat(4)}sum.js`;
  const [old_str, new_str] = ["let a = 1;\nkeep();\nlet b = 1;\n", "let a = 2;\nkeep();\nlet b = 2;\n"];
  upstream.willCall("file_editor", create(path, old_str)).willCall("file_editor", create("b.txt")).willSay("Done.");
  const first = await baton.runUntilPaused("Add a sum", { budget: { max_steps: 4 } });
  const edit = (old) => ({ name: "file_editor", args: { command: "str_replace", path, old_str: old, new_str } });
  upstream.will({ calls: [edit("absent\n"), edit(old_str)] }).willSay("Done.");
  await baton.resume(first, "Make them two");
  const page = await openConsole(baton);
  await region(page, "Needs you").getByRole("link").click();

  await textOf(region(page, "Budget")).toContain("max steps is 4");
  await textOf(page.locator(".edit").first()).toContain("This edit was not made");
  const lines = page.locator(".edit").last().locator(".diff-line");
  expect(await lines.allTextContents()).toEqual([
    "−let a = 1;",
    "+let a = 2;",
    "keep();",
    "−let b = 1;",
    "+let b = 2;",
  ]);
  await button(page, "Raise the limit").click();
  await statusOf(page).toBe("Needs review");

  await openTab(page, "Changes");
  await button(page, /^Since the last review/).click();
  await textOf(region(page, "Since the last review")).toMatch(/1 file.*let a = 1;.*let a = 2;/s);
  await textOf(region(page, "Since the last review")).not.toContain("b.txt");

  await page.setViewportSize(PHONE);
  const cut = await region(page, "Files")
    .getByTitle(path)
    .evaluate((line) => {
      const [outer, text] = [line, line.firstChild].map((it) => it.getBoundingClientRect());
      return { start: text.left < outer.left - 1, end: text.right > outer.right + 1 };
    });
  expect(cut).toEqual({ start: true, end: false });
});

test("on a phone a card shows its inputs, graph, report and signal, a team its plan, and the assistant its user", async () => {
  const quality = { evaluator: "critic_agent", criteria: [{ name: "clarity" }] };
  const waits = ["proofread", "illustrated", "paid"].map((id) => ({
    id,
    type: "wait",
    event: id,
    depends_on: ["draft"],
  }));
  const card = v2([write("draft", "{{ input.topic }}", { quality }), ...waits], {
    inputs: { topic: { type: "string" } },
  });
  const { baton, upstream, run } = await startCards();
  const plan = v2([write("study", "Study the till")], { inputs: { task: { type: "string" } } });
  upstream
    .on("critic", marks({ clarity: 0.9 }, ["One sentence is long"]))
    .on("triage", { text: JSON.stringify({ kind: "task", complexity: 5 }) })
    .on("proposal", { text: JSON.stringify({ proposals: [proposal] }) })
    .on("plan", { text: JSON.stringify(plan) });
  const essay = await run(card, { input: { topic: "Green *tea*" } });
  const team = await baton.runUntilPaused("Add a feature", { model: "team", autonomy: "B" });
  const page = await openConsole(baton, { viewport: PHONE });
  const visit = ({ id }, view) => page.goto(`${baton.origin}/#/sessions/${id}/${view}`);

  await visit(essay, "chat");
  await textOf(page.locator(".origins")).toBe("topic: Green *tea*");
  await region(page, "The signal paid").getByRole("textbox").fill("By card");
  await button(region(page, "The signal paid"), "Send the signal").click();
  await expect.poll(async () => (await baton.session(essay)).awaited_signals).toEqual(["proofread", "illustrated"]);
  await statusOf(page).toBe("Waiting");
  expect(await page.getByRole("switch").evaluate((it) => getComputedStyle(it, "::before").width)).toBe("30px");

  await openTab(page, "Process");
  const label = page.locator(".graph .name").first();
  expect(await label.evaluate((it) => it.getScreenCTM().a * Number.parseFloat(getComputedStyle(it).fontSize))).toBe(13);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
  await openTab(page, "Artifacts");
  await textOf(page.locator(".record")).toMatch(/^Passed in round 1.*clarity.*0\.9.*One sentence is long$/s);

  await visit(team, "artifacts");
  await button(page, /^plans/).click();
  await textOf(page.locator(".record")).toMatch(/^Put forward for approval.*Add a feature.*study.*Study the till/s);

  await baton.complete({
    model: "assistant",
    user: "ann",
    session_id: "ann",
    messages: [{ role: "user", content: "Hi" }],
  });
  await visit({ id: "ann" }, "chat");
  await textOf(page.locator(".origins")).toContain("Tasks of ann");
  await visit(team, "chat");
  await button(page, "Stop").click();
  await textOf(region(page, "Chat")).toContain("The session was stopped.");
});

test("each phrase that the console puts in its buttons' words is one that the server still writes", async () => {
  const files = (await readdir(shipped("src"), { recursive: true })).filter((path) => path.endsWith(".ts"));
  const source = (await Promise.all(files.map((path) => readFile(shipped("src", path), "utf8")))).join("");
  const messages = source.replaceAll("\\`", "`");

  expect(PHRASES.filter(([phrase]) => !phrase.test(messages))).toEqual([]);
});
