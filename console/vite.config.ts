import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that the console also works where a proxy serves Baton under a path.
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    // The Content-Security-Policy allows no `data:` URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    license: { fileName: "assets/licenses.md" },
  },
});
