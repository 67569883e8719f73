import { defineConfig } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";

export default defineConfig({
  base: "./",
  plugins: [viteSingleFile()],
  // Chromium runs no module worker on a page that was opened from disk.
  worker: { format: "iife" },
  assetsInclude: ["**/*.xz"],
  // index.html turns older browsers away.
  build: { target: ["chrome111", "firefox127", "safari16.4"], modulePreload: false, reportCompressedSize: false },
  logLevel: "warn",
});
