import { expect, firstCells, fixture, open, settled, table, test, written } from "./support.js";

const timeline = (page) => page.getByRole("img", { name: "Spans over time" });
const selection = (page) => page.getByRole("region", { name: "Selection" });
const tracks = (page) => page.getByRole("list", { name: "Tracks" });

/** The middle of a lane, at a share of the timeline's width. */
async function at(page, share, lane) {
  const { x, y, width } = await timeline(page).boundingBox();
  return [x + width * share, y + 24 + 18 * lane + 9];
}

/** Ten processes of twenty threads. The last thread is sixty spans deep. */
function manyThreads() {
  const span = (tid, name, depth) => ({
    ph: "X",
    pid: 1 + Math.floor(tid / 20),
    tid,
    name,
    ts: depth,
    dur: 1000 - 2 * depth,
  });
  const spans = Array.from({ length: 200 }, (_, tid) => span(tid, "work", 0));
  const deep = Array.from({ length: 59 }, (_, level) => span(199, `level ${level + 1}`, level + 1));
  return written("threads.json", JSON.stringify([...spans, ...deep]));
}

test("the timeline zooms and pans, and keeps its place on the screen", async ({ page }) => {
  await open(page, fixture("build.json"), "Timeline");
  const box = await timeline(page).boundingBox();
  expect([box.y < 0.25 * 900, box.y + box.height > 0.93 * 900]).toEqual([true, true]);
  await timeline(page).press("w");
  await timeline(page).press("d");
  await expect.poll(() => page.url()).toContain("from=3000000000&to=9666666666");
  await settled(page);
  expect(await timeline(page).boundingBox()).toEqual(box);
  await expect(page.getByRole("button", { name: "Show the findings for the current range" })).toBeVisible();
  await timeline(page).hover();
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, 500);
  await page.mouse.wheel(0, 500);
  await page.keyboard.up("Control");
  await expect(page.getByRole("button", { name: "Clear range" })).toHaveCount(0);
});

test("a click opens a span beside the timeline, and a drag gives the statistics of its area", async ({ page }) => {
  await open(page, fixture("build.json"), "Timeline");
  await page.mouse.click(...(await at(page, 0.7, 2)));
  await expect(selection(page)).toContainText("One span: “Link ü”");
  await expect(timeline(page)).toBeVisible();
  await page.mouse.move(...(await at(page, 0.5, 1)));
  await page.mouse.down();
  await page.mouse.move(...(await at(page, 0.8, 2)), { steps: 3 });
  await page.mouse.up();
  await expect(table(page, "In the area").getByRole("row").nth(1)).toHaveText(/^Link ü(2\.99|3\.0\d) s/);
  expect(
    await selection(page)
      .locator(".grid")
      .evaluate((it) => it.scrollWidth - it.clientWidth),
  ).toBe(0);
  await page.getByRole("button", { name: "Close" }).click();
  await expect(selection(page)).toHaveCount(0);
});

test("every thread is reached by scrolling, and a pinned thread stays in view", async ({ page }) => {
  await open(page, manyThreads(), "Timeline");
  await tracks(page).getByText("Thread 3 (").hover();
  await page.getByRole("button", { name: /^Pin Thread 3 / }).click();
  await expect(page.getByRole("button", { name: /^Unpin Thread 3 / })).toBeVisible();
  await timeline(page).hover();
  await page.mouse.wheel(0, 100_000);
  await page.getByRole("button", { name: /^Thread 199 \(/ }).click();
  await expect(tracks(page).getByText("Thread 180 (")).toBeInViewport();
  await expect(tracks(page).getByRole("listitem").first()).toContainText("Thread 3 (");
  expect(await tracks(page).getByRole("listitem").count()).toBeLessThan(50);
  await page.getByRole("button", { name: "Process 10" }).click();
  await expect(tracks(page).getByText("Thread 180 (")).toHaveCount(0);
});

test("a search steps through its hits, and scrolls to each", async ({ page }) => {
  await open(page, manyThreads(), "Timeline");
  await page.getByLabel("Find", { exact: true }).fill("/^level 5\\d/i");
  await expect(firstCells(page, "Search results")).toHaveCount(10);
  await page.getByRole("button", { name: "Previous" }).click();
  await expect(selection(page)).toContainText("One span: “level 59”");
  await expect(page.getByText("10 of 10 hits")).toBeVisible();
  await expect(tracks(page).getByRole("listitem").first()).toHaveText(/^Thread 199 /);
  await page.getByLabel("Find", { exact: true }).press("Enter");
  await expect(selection(page)).toContainText("One span: “level 50”");
  await page.getByLabel("Find", { exact: true }).fill("work|level");
  await expect(page.getByText("put the text between slashes")).toBeVisible();
});
