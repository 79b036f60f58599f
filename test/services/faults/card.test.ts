import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { author, BOOK, BOOK_CALLS, BOOK_CARDS, BOOK_RESULT } from "../../support/book.ts";
import { withCards } from "../../support/cards.ts";
import { ofType, user } from "../../support/client.ts";
import { report, startEmbedded } from "./cluster.ts";
import { Fleet, SEED, type Story, seeded } from "./fleet.ts";
import { follow } from "./follower.ts";
import { expectNoStoredReplyRepeated, expectShownAsStored, type Reply, storedReplies } from "./replies.ts";
import { open, untilPaused } from "./shapes.ts";

const KILLS = 8;
const THINKING_MS = 50;
/** A kill comes up to this long after the model call that it waits for. */
const MAX_DELAY_MS = 150;
const PACES = { keyed: { max_steps: 200 }, background: { background: true } };

test("a three-level card that is killed at random gives its result, and repeats no stored model turn", {
  timeout: 600_000,
}, async () => {
  const { serve, upstream } = await startEmbedded(await withCards(BOOK_CARDS));
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  onTestFinished(() => ended.abort());
  const fleet = new Fleet(serve, seeded(SEED), ended.signal);
  const replies: Reply[] = [];
  async function recordedAuthor(request) {
    const [system, task] = request.body.messages;
    const mark = randomUUID();
    replies.push({ mark, place: `${/The user said: (\w+)/.exec(system.content)[1]}: ${task.content}` });
    await setTimeout(THINKING_MS);
    return { ...author(request), reasoning: mark };
  }
  upstream.on("step", recordedAuthor).on("critic", recordedAuthor);
  const turns = BOOK_CALLS * Object.keys(PACES).length;

  /** One kill in each equal stretch of the work, and none in the last, which could end before it came. */
  async function killer() {
    const random = seeded(SEED + 7_919);
    let replica = await fleet.start();
    for (let kill = 0; kill < KILLS; kill++) {
      const point = ((kill + random()) * turns) / (KILLS + 1);
      await fleet.until(() => new Set(replies.map(({ place }) => place)).size > point);
      await fleet.pause(random() * MAX_DELAY_MS);
      await fleet.kill(replica);
      replica = await fleet.start();
    }
    return replica;
  }

  async function client([id, pace]: [string, object]) {
    const follower = follow(() => fleet.pick(), { id });
    const story: Story = { id, files: [], shown: [], heard: follower.stored };
    await open(fleet, story, { ...BOOK, ...pace, messages: [user(id)] }, []);
    expect(await untilPaused(fleet, story)).toMatchObject({ status: "completed", last_error: null });
    return { story, follower };
  }

  const [survivor, ...books] = await Promise.all([killer(), ...Object.entries(PACES).map(client)]);

  for (const { story, follower } of books) {
    const log = await survivor.baton.events(story);
    expect((await survivor.baton.session(story)).result).toEqual(BOOK_RESULT);
    await follower.expectToHaveSeen(log);
    expectShownAsStored(story.shown, log);
    expect(storedReplies(log, replies)).toHaveLength(BOOK_CALLS);
    expectNoStoredReplyRepeated(log, replies);
    const starts = ofType(log, "process.step_started").map(({ process, node }) => `${process} ${node}`);
    expect(starts, "no step starts twice").toEqual([...new Set(starts)]);
    expect([...ofType(log, "notice"), ...ofType(log, "process.step_failed")]).toEqual([]);
  }
  expect(upstream.invalid).toEqual([]);
  await fleet.kill(survivor);

  const lost = replies.length - turns;
  report(`card: ${KILLS} kills, ${replies.length} model turns, ${lost} lost before they were stored, none repeated`);
  expect(lost, "the kills cut calls short").toBeGreaterThan(0);
});
