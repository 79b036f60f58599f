import { defineConfig } from "rolldown";

/** They bring files of their own, or few users ever load them. */
const APART = [
  /^@(electric-sql|vscode|modelcontextprotocol)\//,
  /^@opentelemetry\/(?!api$)/,
  /^(fs-native-extensions|tinypool|pg-native|ioredis|nodemailer|rabbitmq-client|unpdf|html-to-text)$/,
];

export default defineConfig({
  // The command, and each thread's first module.
  input: [
    "src/cli/commands.ts",
    "src/storage/thread.ts",
    "src/workspace/review/scan.ts",
    "src/programs/cards/apart.ts",
    "src/protocols/chat/files.ts",
  ],
  platform: "node",
  external: APART,
  // Its default build finds its own files in a way that no bundler can follow.
  resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
  logLevel: "warn",
  // So that a client, which takes a few names from a folder's index, does not load the whole folder.
  treeshake: { moduleSideEffects: [{ test: /^(?!.*\/node_modules\/)|\/pi-tui\//, sideEffects: false }] },
  output: {
    dir: "dist/bundle",
    cleanDir: true,
    comments: { legal: true, jsdoc: false, annotation: false },
    // V8 keeps a file's source, in two bytes for each character if a single one needs them.
    charset: "ascii",
  },
});
