// A large load in Firefox, whose workers pass buffers on in another way than those of Chromium.

import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { serve } from "../lib/serve.mjs";
import { setUpFirefox } from "../lib/set-up.mjs";
import { writeTrace } from "./chrome-json.mjs";
import { judge } from "./manual.mjs";
import { inTurns } from "./race.mjs";

const MEGABYTES = 200;
/** Firefox goes on starting up for some seconds after its first page has opened. */
const IDLE_MS = 5000;
const BLANK_PAGE = "data:text/html,<input type=file>";
const PARSE = 'document.querySelector("input").files[0].text().then((text) => JSON.parse(text).traceEvents.length)';

/**
 * Times a load in a new browser, from choosing the file until `finish` ends.
 * @param {string} address
 * @param {string} trace
 * @param {(page: import("puppeteer-core").Page) => Promise<unknown>} finish
 */
async function timed(address, trace, finish) {
  const { launch } = await import("puppeteer-core");
  const browser = await launch({ browser: "firefox", executablePath: process.env.FIREFOX ?? "" });
  try {
    const page = await browser.newPage();
    await page.goto(address);
    await setTimeout(IDLE_MS);
    const [picker, start] = [await page.waitForSelector("input"), performance.now()];
    await picker?.uploadFile(trace);
    await finish(page);
    const seconds = (performance.now() - start) / 1000;
    return { seconds, mb_per_s: MEGABYTES / seconds };
  } finally {
    await browser.close();
  }
}

/** @param {string} folder */
export async function firefox(folder) {
  setUpFirefox();
  if (!process.env.FIREFOX) return;
  const [trace, site] = [join(folder, "args.json"), await serve("dist")];
  writeTrace(trace, MEGABYTES);
  const [ours, theirs] = await inTurns([
    () => timed(site.url, trace, (page) => page.waitForSelector("body[data-state=ready]")),
    () => timed(BLANK_PAGE, trace, (page) => page.evaluate(PARSE)),
  ]).finally(() => site.close());
  if (!ours || !theirs) return;
  const ratio = theirs.seconds / ours.seconds;
  judge(
    ratio >= 1,
    `The page takes ${ours.seconds.toFixed(2)} s, and \`JSON.parse\` takes ${ratio.toFixed(1)}× as long (at least 1×)`,
  );
}
