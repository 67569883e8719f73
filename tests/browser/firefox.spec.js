// The main flows in Firefox. Playwright needs a patched Firefox, so puppeteer drives the system's own.

import { mkdirSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import puppeteer from "puppeteer-core";
import { KERNEL_WRITERS } from "../../scripts/bench/kernel.mjs";
import { commandReport, expect, fixture, manyNames, test, written } from "./support.js";

test.skip(!process.env.FIREFOX, "There is no Firefox.");

async function inFirefox(use) {
  const defaultViewport = { width: 1360, height: 900 };
  const executablePath = process.env.FIREFOX;
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, defaultViewport, timeout: 120_000 });
  await use(browser).finally(() => browser.close());
}

async function openIn(page, trace) {
  await (await page.waitForSelector("input[type=file]")).uploadFile(resolve(trace));
  const shown = () => page.evaluate(() => [document.body.dataset.state, document.title].join(" "));
  await expect.poll(shown).toMatch(`ready ${trace.split("/").at(-1)}`);
}

const expectText = (page, selector) =>
  expect.poll(() => page.evaluate((it) => document.querySelector(it)?.textContent ?? "", selector));

test("Firefox gives the command's report and draws its charts, hosted and from disk", ({ site }) =>
  inFirefox(async (browser) => {
    const large = manyNames(90_000);
    const traces = [
      fixture("build.json"),
      fixture("two-threads-zip64.zip"),
      large,
      written("a.gz", gzipSync(readFileSync(large))),
    ];
    for (const [index, address] of [site, pathToFileURL("dist/tracedrop.html").href].entries()) {
      const page = await browser.newPage();
      await page.goto(address);
      for (const trace of traces.filter((_, position) => position % 2 === index)) {
        await openIn(page, trace);
        const found = await page.evaluate(async () => JSON.stringify(await window.tracedrop.report()));
        expect(found === JSON.stringify(commandReport(trace)), `${trace} at ${address}`).toBe(true);
        const isDrawn = (it) => it.getContext("2d").getImageData(0, 0, it.width, it.height).data.some(Boolean);
        expect(await page.$eval("canvas", isDrawn)).toBe(true);
      }
    }
  }));

test("Firefox moves a large file's buffers through the page, since a message channel would copy them", ({ site }) =>
  inFirefox(async (browser) => {
    const [page, trace] = [await browser.newPage(), test.info().outputPath("trace.tar")];
    mkdirSync(dirname(trace), { recursive: true });
    KERNEL_WRITERS.ctf(trace, 20);
    await page.goto(site);
    await page.evaluate(() => {
      const post = Worker.prototype.postMessage;
      window.movedBytes = 0;
      Worker.prototype.postMessage = function (message, transfers = []) {
        window.movedBytes += transfers.reduce((sum, it) => sum + (it.byteLength ?? 0), 0);
        post.call(this, message, transfers);
      };
    });
    await openIn(page, trace);
    expect(await page.evaluate(() => window.movedBytes)).toBeGreaterThan(20e6);
    const found = await page.evaluate(async () => JSON.stringify(await window.tracedrop.report()));
    expect(found === JSON.stringify(commandReport(trace))).toBe(true);
  }));

test("Firefox selects and zooms on the timeline, goes back, and follows a link", ({ site }) =>
  inFirefox(async (browser) => {
    const [page, selection] = [await browser.newPage(), "[aria-label=Selection]"];
    const address = () => page.evaluate(() => location.href);
    await page.goto(site);
    await openIn(page, fixture("build.json"));
    await page.locator("nav ::-p-text(Timeline)").click();
    await expectText(page, "[aria-label=Tracks]").not.toBe("");
    const box = await (await page.waitForSelector("[data-is-sharp=true]")).boundingBox();
    await page.mouse.click(box.x + 0.7 * box.width, box.y + 69);
    await expectText(page, selection).toContain("One span: “Link ü”");
    await expect.poll(address).toContain("timeline.span");
    const link = await address();

    await page.focus("[data-is-sharp]");
    await page.keyboard.press("w");
    await expect.poll(address).toContain("from=");
    await page.evaluate(() => history.back());
    await expect.poll(address).toBe(link);

    const other = await browser.newPage();
    await other.goto(link);
    await openIn(other, fixture("build.json"));
    await expectText(other, selection).toContain("One span: “Link ü”");
  }));
