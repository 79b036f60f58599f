import { expect, test } from "vitest";
import { shipped } from "../../src/lib/runtime/package.ts";
import { startBaton } from "../support/baton.ts";

test("openapi.yaml is what the routes generate (`npm run openapi` rewrites it)", async () => {
  const { baton } = await startBaton();

  const served = await (await fetch(`${baton.origin}/openapi.yaml`)).text();

  await expect(served).toMatchFileSnapshot(shipped("openapi.yaml"));
});
