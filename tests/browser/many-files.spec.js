import { dirname } from "node:path";
import { choose, commandReport, expect, expectState, fixture, open, report, test, written } from "./support.js";

/** Makes the browser take this long to give a file's size for the first time. */
const slowSizes = (page, milliseconds) =>
  page.evaluate((milliseconds) => {
    const { get } = Object.getOwnPropertyDescriptor(Blob.prototype, "size");
    window.measured = new Set();
    Object.defineProperty(File.prototype, "size", {
      get() {
        const end = performance.now() + (window.measured.has(this) ? 0 : milliseconds);
        while (performance.now() < end);
        window.measured.add(this);
        return get.call(this);
      },
    });
  }, milliseconds);

const measuredCount = (page) => page.evaluate(() => window.measured.size);

/** Picks files that share their bytes, which are one span and 2 MB of blanks. */
async function pickCopies(page, count) {
  const picker = page.locator("input[type=file]").first();
  await picker.evaluate((input, count) => {
    const trace = new Blob(['[{"ph":"X","name":"a","pid":1,"tid":1,"ts":0,"dur":1}]'.padEnd(2e6)]);
    const value = Array.from({ length: count }, (_, n) => new File([trace], `${n}.json`));
    Object.defineProperty(input, "files", { value, configurable: true });
    input.dispatchEvent(new Event("change", { bubbles: true }));
    delete input.files;
  }, count);
}

test("reading starts, and Cancel works, while the browser is still giving the sizes of many files", async ({
  page,
}) => {
  // At this pace the sizes take 100 s, so on any machine Cancel comes first unless the page is blocked.
  await slowSizes(page, 200);
  await pickCopies(page, 500);
  await expect(page.getByRole("main")).toContainText(/[1-9]\d* MB so far/);
  await page.getByRole("button", { name: "Cancel" }).click();
  await expectState(page, "idle");
  const count = await measuredCount(page);
  expect(count).toBeLessThan(500);
  await open(page, fixture("build.json"));
  expect(await measuredCount(page)).toBe(count + 1);
});

test("files that reach the worker in many slices give the command's report", async ({ page }) => {
  const trace = (n) => JSON.stringify([{ ph: "X", name: `step ${n % 7}`, pid: n, tid: 1, ts: n, dur: 10 + n }]);
  const paths = Array.from({ length: 150 }, (_, n) => written(`run/${n}.json`, trace(n).padEnd(n === 75 ? 5e6 : 0)));
  const folder = dirname(paths[0]);
  await slowSizes(page, 5);
  await choose(page, "Open folder", folder);
  await expectState(page, "ready");
  expect(await report(page)).toEqual(commandReport(folder));
});

test("too many files are refused before the browser is asked for any size", async ({ page }) => {
  const picker = page.locator("input[type=file]").first();
  await picker.evaluate((input) => {
    window.sizesGiven = 0;
    const file = Object.defineProperty(new File(["[]"], "a.json"), "size", { get: () => ++window.sizesGiven });
    Object.defineProperty(input, "files", { value: Array(100_001).fill(file) });
  });
  await picker.dispatchEvent("change");
  await expect(page.getByRole("alert")).toContainText("more than 100,000 files");
  expect(await page.evaluate(() => window.sizesGiven)).toBe(0);
});
