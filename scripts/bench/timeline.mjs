// Whether the timeline's cost follows the screen, for many spans, many threads and many overlapping async spans.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeTrace } from "./chrome-json.mjs";
import { judge } from "./manual.mjs";
import { load, WATCH_TASKS, withPage } from "./race.mjs";

const MOVES_OF_EACH_KIND = 6;

/** From the next key or turn of the wheel, to the first frame whose bars were computed for the new view. */
const TIME_NEXT_MOVE = `void (window.sharpened = new Promise((resolve) => {
  const canvas = document.querySelector("[data-is-sharp]");
  const [before, stop] = [canvas.ariaLabel + document.querySelector(".lanes").scrollTop + location.hash, new AbortController()];
  const isDone = () => canvas.dataset.isSharp === "true" && canvas.ariaLabel + document.querySelector(".lanes").scrollTop + location.hash !== before;
  const begin = ({ timeStamp }) => {
    stop.abort();
    const look = () => (isDone() ? resolve(performance.now() - timeStamp) : requestAnimationFrame(() => setTimeout(look)));
    requestAnimationFrame(() => setTimeout(look));
  };
  for (const type of ["wheel", "keydown"]) addEventListener(type, begin, { capture: true, signal: stop.signal });
}))`;

/**
 * @param {string} path
 * @param {number} count
 * @param {(index: number) => object[]} events
 */
const writeEvents = (path, count, events) =>
  writeFileSync(path, JSON.stringify(Array.from({ length: count }, (_, index) => events(index)).flat()));

/** @type {Record<string, (path: string) => unknown>} */
const TRACES = {
  "10 million spans": (path) => writeTrace(path, 1860),
  "10,000 threads": (path) =>
    writeEvents(path, 1e6, (index) => {
      const [tid, turn] = [index % 10_000, Math.floor(index / 10_000)];
      return [{ ph: "X", name: `step ${index % 7}`, pid: tid >> 6, tid, ts: turn * 1000 + (tid % 300), dur: 600 }];
    }),
  "500,000 overlapping async spans": (path) =>
    writeEvents(path, 5e5, (id) =>
      [0, 1e6].map((delay) => ({ ph: delay ? "e" : "b", cat: "net", name: "fetch", id, pid: 1, ts: id + delay })),
    ),
};

/**
 * @param {import("@playwright/test").Page} page
 * @param {string} trace
 */
async function timeMoves(page, trace) {
  const canvas = page.getByRole("img", { name: "Spans over time" });
  await page.getByRole("navigation").getByRole("button", { name: "Timeline" }).click();
  await canvas.hover();
  await canvas.focus();
  await page.waitForTimeout(3000);
  await page.evaluate(WATCH_TASKS);
  const moves = {
    zoom: () => page.keyboard.press("w"),
    pan: (/** @type {number} */ step) => page.keyboard.press(step % 2 ? "a" : "d"),
    scroll: (/** @type {number} */ step) => page.mouse.wheel(0, step % 2 ? -600 : 600),
  };
  for (const [name, move] of Object.entries(moves)) {
    const times = [];
    for (let step = 0; step < MOVES_OF_EACH_KIND; step++) {
      await page.evaluate(TIME_NEXT_MOVE);
      await move(step);
      times.push(Math.round(Number(await page.evaluate("sharpened"))));
      await page.waitForTimeout(500);
    }
    judge(Math.max(...times) <= 150, `${trace}: the slowest ${name} takes ${Math.max(...times)} ms (at most 150)`);
  }
  const longest = Number(await page.evaluate("longestTask"));
  judge(longest === 0, `${trace}: ${longest ? `a task of ${longest} ms (at most 50)` : "no task over 50 ms"}`);
}

/** @param {string} folder */
export async function timeline(folder) {
  const path = join(folder, "trace.json");
  for (const [name, write] of Object.entries(TRACES)) {
    write(path);
    await withPage(async (page) => {
      await page.setViewportSize({ width: 1360, height: 900 });
      console.log(`${name}: loaded in ${(await load(page, path)).toFixed(1)} s`);
      await timeMoves(page, name);
    });
  }
}
