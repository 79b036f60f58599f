import { expect, test } from "vitest";
import { startBaton } from "../../support/baton.ts";
import { create, KEY } from "../../support/client.ts";
import { button, openConsole, openTab, region, startSession, statusOf, textOf } from "./browser.ts";

test("a wrong key leads to the form, a right one is kept, and signing out forgets it", async () => {
  const { baton } = await startBaton();
  const page = await openConsole(baton, { fragment: "#key=wrong" });

  await textOf(page.getByRole("alert")).toContain("does not know that key");
  await page.getByLabel("API key").fill(KEY);
  await page.keyboard.press("Enter");
  await page.getByText("No sessions yet").waitFor();
  await page.reload();
  await page.getByLabel("Task").fill("A secret plan");
  await button(page, "Sign out").click();

  await page.getByLabel("API key").waitFor();
  expect(await page.evaluate(() => Object.keys(localStorage))).toEqual([]);
});

test("what a model writes stays text: no markup of its own, no image and no script link", async () => {
  const { baton, upstream } = await startBaton();
  const markup = "<img src=x onerror=alert(1)>";
  upstream.willSay(
    `${markup}\n\n![chart](${baton.origin}/chart.png) [run](javascript:alert(1)) [in](#key=other)\n\n- List<T>\n\n| a |\n|---|\n| b |`,
  );
  const page = await openConsole(baton);

  await startSession(page, "Say something");

  const reply = page.getByRole("article", { name: "Baton" });
  await textOf(reply).toContain(markup);
  await textOf(reply.locator("li")).toBe("List<T>");
  await textOf(reply.locator("td")).toBe("b");
  expect(await reply.locator("img").count()).toBe(0);
  expect(await reply.locator("a[href]").allTextContents()).toEqual(["chart"]);
});

test("sessions that need a human come first, keys move among them, and one can be deleted", async () => {
  const { baton, upstream } = await startBaton();
  upstream.willCall("ask_user", { question: "Which?" }).willSay("Hello.");
  await baton.runUntilPaused("Older");
  const newer = await baton.runUntilPaused("Newer");
  const page = await openConsole(baton);
  const sessions = page.getByRole("navigation", { name: "Sessions" });

  await textOf(sessions).toMatch(/Needs you.*Older.*tokens.*Finished.*Newer/);
  await page.keyboard.press("j");
  await statusOf(page).toBe("Has a question");
  await page.keyboard.press("j");
  await statusOf(page).toBe("Completed");
  await button(page, "Delete the session").click();
  await textOf(sessions).not.toContain("Newer");

  await page.goto(`${baton.origin}/#/sessions/${newer.id}`);
  await page.getByText("There is no such session").waitFor();
});

test("at a phone's width a review can be approved, and nothing overflows", async () => {
  const { baton, repo, upstream } = await startBaton();
  upstream.willCall("file_editor", create(`${"long-".repeat(30)}.txt`, "word".repeat(200))).willSay("Done.");
  const page = await openConsole(baton, { viewport: { width: 375, height: 700 } });
  await startSession(page, "Add a file", { auto: true });
  await statusOf(page).toBe("Needs review");

  for (const view of ["Chat", "Steps", "Changes"]) {
    await openTab(page, view);
    await textOf(region(page, view)).toMatch(/Done|long-/);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  }
  await button(page, /^Approve/).click();

  await statusOf(page).toBe("Completed");
  expect(await repo.log()).toHaveLength(2);
});

test("the page comes with a strict policy and no key, and other paths are still a JSON 404", async () => {
  const { baton } = await startBaton();

  const { headers } = await fetch(baton.origin);

  expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self'/);
  expect(headers.get("cache-control")).toBe("public, max-age=0");
  for (const path of ["/nothing", "/assets/nothing.js", "/index.html"]) {
    expect(await baton.call("GET", path)).toMatchObject({ status: 404, body: { error: { code: "not_found" } } });
  }
});
