import { defineConfig } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";

export default defineConfig({
  base: "./",
  plugins: [viteSingleFile()],
  // Chromium runs no module worker on a page that was opened from disk.
  worker: { format: "iife" },
  build: { modulePreload: false, reportCompressedSize: false },
  logLevel: "warn",
});
