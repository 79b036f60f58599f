// Approves in a process of its own, which a test can have killed. Vite is here only to load TypeScript.
import { createViteServer } from "vitest/node";

const { settings, checkout, approval } = JSON.parse(process.argv[2]);
const vite = await createViteServer({
  configFile: false,
  logLevel: "silent",
  optimizeDeps: { noDiscovery: true },
  server: { middlewareMode: true, ws: false, watch: null },
});
const { openWorkspace } = await vite.ssrLoadModule("/src/workspace/local.ts");
await (await openWorkspace(settings)).approve(checkout, approval);
await vite.close();
