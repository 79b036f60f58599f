import { expect } from "vitest";
import { ofType } from "./client.ts";

export const SHOP = {
  "sum.js": "exports.sum = (a, b) => a - b;\n",
  "test.js": "require('node:assert').equal(require('./sum.js').sum(2, 3), 5);\n",
  "notes.md": "notes\n",
};

/** The main story, against any server: a fix that is stepped, survives a restart, is reviewed and lands as one commit. */
export async function fixTheFailingTest({ baton, repo, upstream, restart }) {
  await repo.write("notes.md", "my draft\n");
  upstream
    .willCall("bash", { command: "node test.js" }, "I'll see it fail.")
    .willCall("file_editor", { command: "str_replace", path: "sum.js", old_str: "a - b", new_str: "a + b" })
    .willCall("bash", { command: "node test.js" })
    .willCall("task_done", { summary: "sum() subtracted; now it adds." });

  const first = await baton.start("Fix the failing test");
  const types = first.events.map(({ type }) => type).filter((type) => type !== "tool_output");
  expect([...new Set(types)]).toEqual(["thought", "tool_call", "tool_result", "lakeview_summary"]);
  expect(ofType(first.events, "tool_result")).toMatchObject([{ ok: false, exit_code: 1 }]);
  expect(first.events.at(-1)).toMatchObject({ type: "lakeview_summary", ok: false, source: "model" });
  expect(first).toMatchObject({ content: "", session: { status: "ready", step: 1, pending: null } });

  await baton.step(first.session);
  await restart();
  await baton.step(first.session);
  const { session, content, events } = await baton.step(first.session);
  expect(content).toBe("sum() subtracted; now it adds.");
  expect(session).toMatchObject({ status: "needs_review", step: 4 });
  expect(events.slice(-2)).toMatchObject([
    { type: "review_request", review_id: session.pending.id },
    { type: "lakeview_summary" },
  ]);
  expect(await repo.read("sum.js")).toBe(SHOP["sum.js"]);

  const review = await baton.review(session);
  expect(review).toMatchObject({
    status: "pending",
    message: "[AI] Fix the bug",
    files: [{ path: "sum.js", status: "modified", additions: 1, deletions: 1 }],
    checks: [{ command: "node test.js", exit_code: 0 }],
    verified: false,
  });
  expect(review.diff).toContain("+exports.sum = (a, b) => a + b;");

  const { body } = await baton.approve(session);
  expect(body).toMatchObject({
    commit: await repo.git("rev-parse", "HEAD"),
    branch: "main",
    session: { status: "completed" },
  });
  expect(await repo.log()).toEqual(["[AI] Fix the bug", "Initial commit"]);
  expect(await repo.status()).toEqual([" M notes.md"]);
  expect(upstream.steps).toHaveLength(4);
  expect(upstream.invalid).toEqual([]);
}
