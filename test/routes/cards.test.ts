import { expect, test } from "vitest";
import { set, startCards, v2 } from "../support/cards.ts";

test("cards are listed, are models, and can be validated as text or as objects", async () => {
  const { baton } = await startCards({ "team/hello": v2([set("a", { n: 1 })]) });
  const text =
    "metadata: {name: x}\nspec:\n  steps:\n    - {id: build, action: set, params: {n: 1}}\n    - {id: ship, action: set, params: {n: 2}, depends_on: [biuld]}";

  expect((await baton.get("/cards")).data).toContainEqual({ id: "card/team/hello", name: "test", inputs: {} });
  expect((await baton.openai.models.retrieve("card/team/hello:chat")).id).toBe("card/team/hello:chat");
  expect((await baton.post("/cards/validate", { card: v2([set("a", { n: 1 })]) })).body.valid).toBe(true);
  expect((await baton.post("/cards/validate", { card: text })).body).toMatchObject({
    valid: false,
    errors: [{ line: 5, message: expect.stringContaining("`build`") }],
  });
});
