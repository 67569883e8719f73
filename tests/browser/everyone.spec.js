// Keyboards, screen readers, small screens, printers and colour-blind eyes.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import AxeBuilder from "@axe-core/playwright";
import { differenceCiede2000, filterDeficiencyDeuter, filterDeficiencyProt, filterDeficiencyTrit, rgb } from "culori";
import { command } from "../support.js";
import {
  choose,
  eachSection,
  expect,
  finding,
  firstCells,
  fixture,
  open,
  openSection,
  report,
  showEvidence,
  table,
  test,
  written,
} from "./support.js";

/** Between them, they have every section. */
const TRACES = {
  "tests/fixtures/build.json": "light",
  "tests/fixtures/bigslice.json": "dark",
  "tests/fixtures/hotspot.log": "dark",
  "tests/fixtures/straggler.clog2.log": "light",
  "tests/fixtures/kernel-sched.tar.gz": "light",
  "tests/fixtures/two-heaps.etl": "light",
  "www/samples/clang.json.xz": "dark",
  "www/samples/threads.strace.xz": "light",
  "www/samples/shop.otlp.jsonl.xz": "light",
  "www/samples/codegen.ninja_log.xz": "dark",
  "www/samples/library.jfr.xz": "dark",
};

async function expectAccessible(page, label) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
  expect.soft(found, label).toEqual([]);
}

async function expectToFit(page, label) {
  await page.setViewportSize({ width: 360, height: 740 });
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth), label).toBe(360);
}

for (const [trace, colorScheme] of Object.entries(TRACES)) {
  test(`every section of ${trace} passes axe, and fits 360 px`, async ({ page }) => {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await open(page, trace);
    for await (const section of eachSection(page)) await expectAccessible(page, section);
    for await (const section of eachSection(page)) await expectToFit(page, section);
  });
}

test("so do the start, a detail, a comparison and a saved page", async ({ page }) => {
  const check = (label) => expectAccessible(page, label).then(() => expectToFit(page, label));
  await check("the start");
  await open(page, fixture("build.json"));
  await showEvidence(page, "takes the most time");
  await expect(table(page, "Slowest spans")).toBeVisible();
  await check("a detail");
  await page.getByLabel("Compare", { exact: true }).click();
  await choose(page, "With files", fixture("build-slower.json"));
  await expect(page.getByRole("button", { name: "Swap the baseline" })).toBeVisible();
  await check("a comparison");
  const html = written("report.html", command("report", fixture("hotspot.log"), "--format", "html"));
  await page.goto(pathToFileURL(html).href);
  await check("a saved page");
});

test("the keyboard alone chooses a range, on a chart or by typing", async ({ page }) => {
  await open(page, fixture("build.json"), "Spans");
  async function tabTo(target) {
    const hasFocus = () => target.evaluate((it) => it === document.activeElement);
    for (let presses = 0; presses < 80 && !(await hasFocus()); presses++) await page.keyboard.press("Tab");
    await expect(target).toBeFocused();
    await expect(target).not.toHaveCSS("outline-style", "none");
  }
  await tabTo(page.getByText("Type a range"));
  for (const key of ["Enter", "Tab", "5", "s", "Enter"]) await page.keyboard.press(key);
  await expect(firstCells(page, "Spans by name")).toHaveText(["Link ü", "Build"]);

  await tabTo(page.getByRole("img", { name: "Busy threads" }));
  for (const key of [...Array(5).fill("ArrowRight"), ...Array(10).fill("Shift+ArrowRight"), "Enter"])
    await page.keyboard.press(key);
  await expect.poll(async () => (await report(page)).range).toEqual({ from_ns: "1000000000", to_ns: "3000000000" });

  await tabTo(table(page, "Spans by name").getByRole("button", { name: "Name", exact: true }));
  await page.keyboard.press("ArrowDown");
  await expect(table(page, "Spans by name").getByRole("button", { name: "Compile" })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Detail" })).toBeFocused();

  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText("mark a range");
  await expectAccessible(page, "the keys");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
});

test("a chart has a summary and its data as a table", async ({ page }) => {
  await open(page, fixture("build.json"));
  await openSection(page, "Counters");
  const section = page.getByRole("region", { name: "Counters" });
  await expect(section.getByRole("img").first()).toHaveAccessibleDescription(/10.*30/);
  await section
    .getByRole("button", { name: /^Data of/ })
    .first()
    .click();
  await expect(section.getByRole("row", { name: /5\.00 s\s*30$/ }).first()).toBeVisible();
  await expectAccessible(page, "a chart's data");
});

test("a print has the findings and tables, but no buttons", async ({ page }) => {
  await open(page, fixture("build.json"));
  await page.emulateMedia({ media: "print" });
  await expect(finding(page, "takes the most time")).toBeVisible();
  await expect(page.getByRole("region", { name: "Figures of Key figures" })).toBeVisible();
  await expect(page.getByText(/^(Open files|Export|Save|Show the evidence)$/).filter({ visible: true })).toHaveCount(0);
});

test("any two colours of a palette stay apart under each kind of colour blindness", () => {
  const source = readFileSync("crate/report/src/plot/theme.rs", "utf8");
  const palettes = [...source.matchAll(/const \w+: \[u32; \d+\] =\s*\[(.*?)\]/gs)];
  expect(palettes).toHaveLength(2);
  for (const [, list] of palettes) {
    for (const sight of [rgb, filterDeficiencyProt(), filterDeficiencyDeuter(), filterDeficiencyTrit()]) {
      const seen = list.match(/(?<=0x)\w{6}/g).map((hex) => sight(rgb(`#${hex}`)));
      const distances = seen.flatMap((a, index) => seen.slice(0, index).map((b) => differenceCiede2000()(a, b)));
      expect(Math.min(...distances)).toBeGreaterThan(10);
    }
  }
});
