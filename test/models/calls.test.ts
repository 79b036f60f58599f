import { expect, test } from "vitest";
import { after, call, finish, startRig, stream } from "./rig.ts";

const LS = '{"command":"ls"}';
const PWD = '{"command":"pwd"}';

test.each([
  [
    "have no index, and continue with an empty id and name",
    [call({ id: "a" }, "bash", '{"command":'), call({ id: "" }, "", '"ls"}'), call({ id: "b" }, "bash", PWD)],
  ],
  [
    "share an index and differ in id",
    [call({ index: 0, id: "a" }, "bash", LS), call({ index: 0, id: "b" }, "bash", PWD)],
  ],
  ["share an index and have no ids", [call({ index: 0 }, "bash", LS), call({ index: 0 }, "bash", PWD)]],
  ["share an id", [call({ index: 0, id: "a" }, "bash", LS), call({ index: 1, id: "a" }, "bash", PWD)]],
  ["share an index and an id", [call({ index: 0, id: "a" }, "bash", LS), call({ index: 0, id: "a" }, "bash", PWD)]],
  [
    "are interleaved",
    [
      call({ index: 0, id: "a" }, "bash", ""),
      call({ index: 1, id: "b" }, "bash", ""),
      call({ index: 0 }, undefined, LS),
      call({ index: 1 }, undefined, PWD),
    ],
  ],
  [
    "repeat their id and name in every fragment",
    [
      call({ index: 0, id: "a" }, "bash", '{"command":'),
      call({ index: 0, id: "a" }, "bash", '"ls"}'),
      call({ index: 0, id: "a" }, "bash", ""),
      call({ index: 1, id: "b" }, "bash", PWD),
      call({ index: 1, id: "b" }, "bash", PWD),
    ],
  ],
  [
    "send their names in pieces",
    [call({ index: 0, id: "a" }, "ba"), call({ index: 0 }, "sh", LS), call({ index: 1, id: "b" }, "bash", PWD)],
  ],
])("two calls stay two when they %s", async (_, chunks) => {
  const { upstream, ask } = await startRig();
  upstream.will(stream(...chunks, finish("tool_calls")));

  const { calls } = await ask();

  expect(calls).toEqual([
    { id: expect.stringMatching(/^\w+$/), name: "bash", arguments: LS },
    { id: expect.stringMatching(/^\w+$/), name: "bash", arguments: PWD },
  ]);
  expect(calls[0]?.id).not.toBe(calls[1]?.id);
});

test.each([
  ["an object", { command: "ls" }, LS],
  ["an empty string", "", "{}"],
  ["null", null, "{}"],
  ["JSON encoded twice", JSON.stringify(LS), LS],
  ["a fenced block", `\`\`\`json\n${LS}\n\`\`\``, LS],
  ["an empty object and then the real one", `{}${LS}`, LS],
])("arguments sent as %s are accepted and replayed as JSON text", async (_, sent, expected) => {
  const { upstream, ask } = await startRig();
  upstream.will(stream(call({ index: 0, id: "a" }, "bash", sent), finish("tool_calls"))).willSay("Done.");

  const reply = await ask();
  await ask({ messages: after(reply) });

  expect(reply.calls).toEqual([{ id: "a", name: "bash", arguments: expected }]);
  expect(upstream.steps[1]?.body.messages[1]?.tool_calls?.[0]?.function.arguments).toBe(expected);
});

test.each([
  ["cut off", "bash", '{"command":"rm -rf bu', "length", /cut off/],
  ["cut off before its arguments", "bash", "", "length", /cut off/],
  ["not JSON", "bash", "command=ls", "tool_calls", /not a valid JSON object/],
  ["nameless", "", "{}", "tool_calls", /names no tool/],
])("a call that is %s must not run, and leaves a valid history", async (_, name, args, reason, defect) => {
  const { upstream, ask } = await startRig();
  upstream.will(
    stream(call({ index: 0, id: "a" }, "bash", LS), call({ index: 1, id: "b" }, name, args), finish(reason)),
  );
  upstream.willSay("Done.");

  const reply = await ask();
  await ask({ messages: after(reply) });

  expect(reply.calls[0]).toEqual({ id: "a", name: "bash", arguments: LS });
  expect(reply.calls[1]).toMatchObject({ arguments: "{}", defect: expect.stringMatching(defect) });
  expect(upstream.invalid).toEqual([]);
});

test("a complete call counts even when the finish reason is stop", async () => {
  const { upstream, ask } = await startRig();
  upstream.will(stream(call({ index: 0, id: "a" }, "bash", LS), finish("stop")));

  expect((await ask()).calls).toEqual([{ id: "a", name: "bash", arguments: LS }]);
});
