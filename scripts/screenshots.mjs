// Makes the manual's pictures from the page's own samples.

import { pathToFileURL } from "node:url";
import { setUpChromium } from "./lib/set-up.mjs";
import { buildSite } from "./lib/site.mjs";

const PICTURES = { "docs/screenshot.png": "A Go program that compiles a pattern in a loop" };

await buildSite();
await setUpChromium();
const { chromium } = await import("@playwright/test");
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
for (const [path, sample] of Object.entries(PICTURES)) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 760 } });
  await page.goto(pathToFileURL("dist/tracedrop.html").href);
  await page.getByRole("button", { name: sample }).click();
  await page.waitForSelector("body[data-state=ready]");
  await page.mouse.move(0, 0);
  await page.screenshot({ path });
}
await browser.close();
