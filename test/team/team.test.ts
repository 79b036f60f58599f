import { expect, test } from "vitest";
import { stringify } from "yaml";
import { startCards, v2, write } from "../support/cards.ts";
import { create, ofType } from "../support/client.ts";

const json = (value) => ({ text: JSON.stringify(value) });
const planOf = (steps) => ({
  text: `\`\`\`yaml\n${stringify(v2(steps, { inputs: { task: { type: "string", required: true } } }))}\`\`\``,
});
const EDIT = { id: "build", action: "edit_code", params: { prompt: "{{ input.task }}" } };
const purposes = (upstream) => upstream.requests.map(({ purpose }) => purpose);

async function startTeam(triage, options = {}) {
  const world = await startCards({}, options);
  const proposal = {
    action: "edit_code",
    description: "Write the feature",
    why: "It is asked for",
    estimated_effort: "low",
    dependencies: [],
  };
  world.upstream
    .on("triage", json(triage))
    .on("proposal", ({ agent }) =>
      json({ proposals: [{ ...proposal, action: `${agent}_part`, description: `${agent} `.repeat(9) }] }),
    )
    .on("plan", planOf([write("study", "Study"), EDIT]));
  const ask = (text, fields = {}) => world.baton.runUntilPaused(text, { model: "team", ...fields });
  return { ...world, ask };
}

/** Approves every request up to the review, and returns their kinds. */
async function approveUntilReview(baton, from) {
  const kinds = [];
  let session = from;
  while (session.status === "needs_approval") {
    kinds.push(session.pending.kind);
    await baton.answer(session, { decision: "approve" });
    session = await baton.resume(session);
  }
  expect(session.status, JSON.stringify(session.last_error)).toBe("needs_review");
  return { kinds, session };
}

test("a trivial request costs two model calls beyond the work: the triage and the commit message", async () => {
  const { ask, upstream } = await startTeam({ kind: "task", complexity: 1 });
  upstream.willCall("file_editor", create("a")).willSay("Done.");

  expect((await ask("Add a")).status).toBe("needs_review");

  expect(purposes(upstream)).toEqual(["triage", "step", "step", "commit"]);
});

test("a question gets a plain answer, and the next message is a new request that knows of it", async () => {
  const { baton, upstream } = await startTeam({ kind: "question", complexity: 5 });
  upstream.willSay("A shop.").willSay("Tea.");

  const first = await baton.start("What is this?", { model: "team", max_steps: 9 });
  const second = await baton.step(first.session, "What does it sell?", { max_steps: 9 });

  expect([first.content, second.content]).toEqual(["A shop.", "Tea."]);
  expect(upstream.steps[1].body.messages[1].content).toMatch(/What does it sell\?[\s\S]*A shop\./);
  expect(upstream.steps.map(({ agent }) => agent)).toEqual(["researcher", "researcher"]);
});

test.each([
  ["A", []],
  [undefined, ["plan"]],
  ["C", ["checkpoint", "plan", "checkpoint", "checkpoint"]],
])("in autonomy %s a task is discussed, planned, carried out and reviewed, stopping at %j", async (autonomy, stops) => {
  const { ask, baton, upstream, repo } = await startTeam({ kind: "task", complexity: 5 });
  upstream.for("coder").willCall("file_editor", create("a"));

  const { kinds, session } = await approveUntilReview(baton, await ask("Add a feature", { autonomy }));

  expect(kinds).toEqual(stops);
  expect(await repo.log()).toHaveLength(1);
  expect(ofType(await baton.events(session), "meeting.concluded")).toHaveLength(1);
  const artifacts = (await baton.get(`/sessions/${session.id}/artifacts`)).data.map(({ name }) => name.split("/")[0]);
  expect(artifacts).toEqual(["minutes", "plans", "post-mortem.md"]);
  await baton.approve(session);
  expect(await repo.read("a")).toBe("x\n");
});

test.each([
  ["A", 0],
  ["B", 2],
  ["C", 10],
])(
  "a project in autonomy %s leaves an artifact for each of nine stages, and stops %i times",
  async (autonomy, stops) => {
    const { ask, baton, upstream } = await startTeam({ kind: "project", complexity: 9, skip_meeting: true });
    upstream.for("coder").willCall("file_editor", create("a"));

    const { kinds, session } = await approveUntilReview(baton, await ask("Build a shop", { autonomy }));

    expect(kinds).toHaveLength(stops);
    const stages = ofType(await baton.events(session), "stage.completed");
    expect(stages.map(({ number }) => number)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
    expect(
      await (await baton.fetch("GET", `/v1/sessions/${session.id}/artifacts/${stages[6].artifact}`)).text(),
    ).toContain("| build | edit_code | coder");
  },
);

test("an unsafe plan is refused, logged and sent back, a bounded number of times", async () => {
  const { ask, baton, upstream } = await startTeam({ kind: "task", complexity: 5 });
  const unsafe = [
    planOf([{ id: "a", action: "shell_execute", params: { command: "ls" } }]),
    planOf([{ id: "a", action: "file_write", params: { path: "../x", content: "x" } }]),
  ];
  upstream.on("plan", ({ body }) => unsafe[body.messages.length === 1 ? 0 : 1]);

  const session = await ask("Tidy up, just do it", { autonomy: "A" });

  expect(session).toMatchObject({ status: "failed", last_error: { code: "no_valid_plan" } });
  expect(ofType(await baton.events(session), "process.plan_refused").map(({ security }) => security)).toEqual([
    true,
    true,
    true,
  ]);
  expect(purposes(upstream)).toEqual(["triage", "plan", "plan", "plan"]);
  expect(upstream.requests[2].body.messages.at(-1).content).toContain("shell_execute");
});

test("words about a plan go back to the planner, and rejecting it cancels the session", async () => {
  const { ask, baton, upstream } = await startTeam({ kind: "task", complexity: 5, skip_meeting: true });

  const second = await baton.resume(await ask("Add a feature"), "No studying");
  await baton.answer(second, { decision: "reject" });

  expect((await baton.resume(second)).status).toBe("cancelled");
  expect(upstream.requests.at(-1).body.messages[0].content).toMatch(/id: study[\s\S]*No studying/);
  expect(upstream.steps).toEqual([]);
});

test("a subtask is planned again unless it is atomic, down to the depth limit", async () => {
  const config = { team: { max_decomposition_depth: 2 } };
  const { ask, baton, upstream } = await startTeam({ kind: "task", complexity: 5, skip_meeting: true }, { config });
  const part = (id, params) => ({ id, type: "subtask", params: { task: id, ...params } });
  upstream.on(
    "plan",
    planOf([part("small", { single_agent: true }), part("large", { single_agent: true, requires_research: true })]),
  );

  const session = await ask("Do a lot", { autonomy: "A" });

  expect(session.status, JSON.stringify(session.last_error)).toBe("completed");
  expect(ofType(await baton.events(session), "process.decomposition")).toMatchObject([
    { node: "small", atomic: true, depth: 1 },
    { node: "large", atomic: false, depth: 1 },
    { node: "small", atomic: true, depth: 2 },
    { node: "large", atomic: true, depth: 2, message: expect.stringContaining("depth limit") },
  ]);
});

test("with the team off, cards still run", async () => {
  const { run, baton } = await startCards({}, { config: { team: { enabled: false } } });

  expect((await run(v2([write("a", "A")]))).result).toBe("[A]");
  await expect(baton.start("Hi", { model: "team" })).rejects.toThrow("no model `team`");
});
