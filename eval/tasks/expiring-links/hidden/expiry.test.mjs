import assert from "node:assert/strict";
import { test } from "node:test";
import { createApp } from "../src/app.js";

const url = "https://example.com/";

function start(saved, ms = 0) {
  const clock = { ms };
  const { handle, save } = createApp({ now: () => clock.ms, saved });
  const add = (slug, more) => handle("POST", "/links", { slug, url, ...more });
  return { clock, save, add, get: (path) => handle("GET", path) };
}

test("a link shows when it expires", () => {
  const { add, get } = start();
  assert.equal(Date.parse(add("a", { ttl_seconds: 60 }).body.expires_at), 60000);
  assert.equal(add("b").body.expires_at, null);
  assert.equal(Date.parse(get("/links").body[0].expires_at), 60000);
});

test("a lifetime must be a positive integer", () => {
  const { add, get } = start();
  for (const ttl_seconds of [0, -1, 1.5, "60", true]) assert.equal(add("a", { ttl_seconds }).status, 400);
  assert.deepEqual(get("/links").body, []);
});

test("a link is gone from the instant it expires", () => {
  const { add, get, clock } = start();
  add("a", { ttl_seconds: 1 });
  add("b");
  clock.ms = 999;
  assert.deepEqual([get("/go/a").status, get("/go/b").status, add("a").status], [302, 302, 409]);
  clock.ms = 1000;
  assert.equal(get("/links").body.length, 1);
  assert.deepEqual(get("/stats").body, { links: 1, hits: 1 });
  assert.deepEqual([get("/go/a").status, get("/go/a").status, get("/go/c").status], [410, 410, 404]);
});

test("a slug that is taken again is a new link, listed last", () => {
  const { add, get, clock } = start();
  add("a", { ttl_seconds: 1 });
  get("/go/a");
  clock.ms = 500;
  add("b");
  clock.ms = 2000;
  assert.equal(add("a").status, 201);
  assert.deepEqual(
    get("/links").body.map(({ slug, hits, expires_at }) => [slug, hits, expires_at]),
    [
      ["b", 0, null],
      ["a", 0, null],
    ],
  );
});

test("expiry survives a save, before and after it happens", () => {
  const first = start();
  first.add("a", { ttl_seconds: 1 });
  first.add("b", { ttl_seconds: 5 });
  first.clock.ms = 2000;
  const { get, clock } = start(first.save(), 2000);
  assert.deepEqual([get("/go/a").status, get("/go/b").status], [410, 302]);
  clock.ms = 5000;
  assert.equal(get("/go/b").status, 410);
});

test("links that an earlier release saved never expire", () => {
  const { get } = start(JSON.stringify([["a", url, 3, 0]]), 1e12);
  assert.equal(get("/links").body[0].expires_at, null);
  assert.equal(get("/go/a").status, 302);
});
