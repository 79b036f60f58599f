import assert from "node:assert/strict";
import { test } from "node:test";
import { createApp } from "../src/app.js";

test("a link is followed and counted", () => {
  const { handle } = createApp();
  assert.equal(handle("POST", "/links", { slug: "a", url: "https://example.com/" }).status, 201);
  assert.deepEqual(handle("GET", "/go/a"), { status: 302, location: "https://example.com/" });
  assert.deepEqual(handle("GET", "/stats").body, { links: 1, hits: 1 });
});
