import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "../src/parse.js";

const [a, b, c] = [{ text: "a" }, { text: "b" }, { text: "c" }];
const parses = (query, tree) => assert.deepEqual(parse(query), tree, query);

test("operators bind in order", () => {
  parses(" a\tb\nc ", { and: [a, b, c] });
  parses("a OR b OR c", { or: [a, b, c] });
  parses("a b OR -c a", { or: [{ and: [a, b] }, { and: [{ not: c }, a] }] });
  parses("--a", { not: { not: a } });
});

test("groups keep their shape", () => {
  parses("((a))", a);
  parses("(a b)c", { and: [{ and: [a, b] }, c] });
  parses("-(a OR(b OR c))", { not: { or: [a, { or: [b, c] }] } });
});

test("what only looks like an operator is text", () => {
  for (const text of ["or", "ORDER", "OR-a", "e-mail", "a-"]) parses(text, { text });
  parses('a "OR" b', { and: [a, { text: "OR" }, b] });
  parses("f:OR", { field: "f", text: "OR" });
  parses("f:-1", { field: "f", text: "-1" });
});

test("phrases take escapes, and end a word", () => {
  parses('""', { text: "" });
  parses(String.raw`"(x) \"y\" \n\\"`, { text: '(x) "y" n\\' });
  parses('a"b"c', { and: [a, b, c] });
});

test("a field is lower-case letters and a colon", () => {
  parses('-title:"a b"', { not: { field: "title", text: "a b" } });
  parses('f:""', { field: "f", text: "" });
  parses("url:http://x", { field: "url", text: "http://x" });
  for (const text of ["Title:a", "12:30", ":a"]) parses(text, { text });
});

test("faults have a position", () => {
  const faults = [
    ['a "b', 2],
    ['f:"b\\"', 2],
    ["f: a", 2],
    ["a f:(b)", 4],
    ["", 0],
    ["  ", 2],
    ["a ()", 3],
    ["OR a", 0],
    ["a OR", 4],
    ["a OR OR b", 5],
    ["a -", 3],
    ["a (b (c)", 2],
    ["a b) c", 3],
  ];
  for (const [query, position] of faults) assert.throws(() => parse(query), { name: "SyntaxError", position }, query);
});
