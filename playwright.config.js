import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 60_000 },
  reporter: "dot",
  use: { viewport: { width: 1360, height: 900 }, launchOptions: { executablePath: process.env.CHROMIUM } },
});
