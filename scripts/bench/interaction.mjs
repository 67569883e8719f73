// How soon the page answers at ten million spans, and whether it stays alive during a load.

import { join } from "node:path";
import { writeTrace } from "./chrome-json.mjs";
import { judge, record } from "./manual.mjs";
import { load, medianOf, WATCH_TASKS, withPage } from "./race.mjs";

/** From the next release of a button or press of a key, to the frame that shows the new range. */
const TIME_NEXT_RANGE = `void (window.answered = new Promise((resolve) => {
  const text = () => document.querySelector("output")?.textContent || "";
  let [before, start] = [text(), 0];
  for (const type of ["pointerup", "keydown"]) addEventListener(type, () => (start = performance.now()), { once: true, capture: true });
  const look = () => (text() && text() !== before ? resolve((performance.now() - start) / 1000) : requestAnimationFrame(look));
  look();
}))`;

/**
 * @param {import("@playwright/test").Page} page
 * @param {string} section
 * @param {(step: number) => Promise<void>} chooseRange
 */
async function timeRanges(page, section, chooseRange) {
  await page.getByRole("navigation").getByRole("button", { name: section }).click();
  await page.getByRole("region", { name: section, exact: true }).waitFor();
  const results = [];
  for (const step of [1, 2, 3, 4, 5]) {
    await page.evaluate(TIME_NEXT_RANGE);
    await chooseRange(step);
    results.push({ seconds: Number(await page.evaluate("answered")) });
    await page.waitForTimeout(1000);
  }
  return medianOf(results).seconds;
}

/** @param {string} folder */
export async function interaction(folder) {
  const trace = join(folder, "args.json");
  const { spans } = writeTrace(trace, 1860);
  await withPage(async (page) => {
    await page.evaluate(WATCH_TASKS);
    await page.locator("input[type=file]").first().setInputFiles(trace);
    await page.keyboard.type("typing during a load", { delay: 80 });
    await page.getByRole("button", { name: "Cancel" }).click();
    await page.waitForTimeout(1000);
    const longest = Number(await page.evaluate("longestTask"));
    judge(
      longest <= 100,
      `Typing and Cancel during a load: ${longest ? `a task of ${longest} ms` : "no task over 50 ms"} (at most 100)`,
    );

    const seconds = await load(page, trace);
    record(`${spans.toLocaleString("en")} spans load in ${seconds.toFixed(1)} s`);
    const drag = async (/** @type {number} */ step) => {
      const { x = 0, y = 0, width = 0 } = (await page.getByRole("img").first().boundingBox()) ?? {};
      await page.mouse.move(x + (width * step) / 100, y + 10);
      await page.mouse.down();
      await page.mouse.move(x + width * 0.95, y + 10);
      await page.mouse.up();
    };
    const zoom = () => page.getByRole("img", { name: "Spans over time" }).press("w");
    for (const [section, divisor, chooseRange] of /** @type {const} */ ([
      ["Threads", 20, drag],
      ["Throughput", 20, drag],
      ["Cumulative", 20, drag],
      ["Spans", 5, drag],
      ["Timeline", 20, zoom],
    ])) {
      const time = await timeRanges(page, section, chooseRange);
      judge(
        time <= seconds / divisor,
        `${section}: a new range takes ${Math.round(time * 1000)} ms, 1/${Math.floor(seconds / time)} of the load (at most 1/${divisor})`,
      );
    }
  });
}
