import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import puppeteer from "puppeteer-core";
import { commandReport, expect, expectState, fixture, manyNames, test, written } from "./support.js";

test("Firefox gives the command's report and draws its charts, hosted and from disk", async ({ site }) => {
  test.skip(!process.env.FIREFOX, "There is no Firefox.");
  const large = manyNames(90_000);
  const traces = [
    fixture("build.json"),
    fixture("two-threads-zip64.zip"),
    large,
    written("a.gz", gzipSync(readFileSync(large))),
  ];
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX, timeout: 120_000 });
  try {
    for (const [index, address] of [site, pathToFileURL("dist/tracedrop.html").href].entries()) {
      const page = await browser.newPage();
      await page.goto(address);
      for (const trace of traces.filter((_, position) => position % 2 === index)) {
        await (await page.waitForSelector("input[type=file]")).uploadFile(resolve(trace));
        const shown = () => page.evaluate(() => [document.body.dataset.state, document.title].join(" "));
        await expect.poll(shown).toMatch(`ready ${trace.split("/").at(-1)}`);
        const found = await page.evaluate(async () => JSON.stringify(await window.tracedrop.report()));
        expect(found === JSON.stringify(commandReport(trace)), `${trace} at ${address}`).toBe(true);
        const isDrawn = (it) => it.getContext("2d").getImageData(0, 0, it.width, it.height).data.some(Boolean);
        expect(await page.$eval("canvas", isDrawn)).toBe(true);
      }
    }
  } finally {
    await browser.close();
  }
});

for (const lacking of ["WebAssembly", "Array.prototype.toSorted"]) {
  test(`a browser without ${lacking} is told that it is too old`, async ({ context, site }) => {
    const page = await context.newPage();
    await page.addInitScript(`delete globalThis.${lacking}`);
    await page.goto(site);
    await expectState(page, "error");
    await expect(page.getByRole("alert")).toContainText("This browser is too old");
  });
}
