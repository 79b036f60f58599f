import { defineConfig } from "vitest/config";

// test/services needs what .ci/run installs, and fails without it. Everything else needs only Node and git.
const services = "test/services/**/*.test.ts";

export default defineConfig(({ mode }) => ({
  test: {
    ...(mode === "services" ? { include: [services] } : { include: ["test/**/*.test.ts"], exclude: [services] }),
    globalSetup: "test/support/setup.ts",
    testTimeout: 90_000,
    hookTimeout: 120_000,
    // Files share their worker's modules, and with them its embedded database.
    isolate: false,
    maxWorkers: "100%",
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
}));
