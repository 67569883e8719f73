// Awkward traces, each at a quarter of its size and in full. Quadratic work would take 16 times as long.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fastestInTurns, fastestRun, releaseCommand } from "./command.mjs";
import { judge } from "./manual.mjs";
import { load, withPage } from "./race.mjs";
import { writeRepeated } from "./repeat.mjs";

const MOST_GROWTH = 8;
const MOST_COST_OF_BLANKS = 2;

const againstQuarter = (/** @type {number} */ growth) =>
  `${growth.toFixed(1)}× as long as a quarter (at most ${MOST_GROWTH}×)`;

const span = (/** @type {number[]} */ ...[name, tid, ts, dur, pid = 1]) =>
  `{"ph":"X","name":"name ${name}","pid":${pid},"tid":${tid},"ts":${ts},"dur":${dur}}`;

/** @param {(index: number, count: number) => string} event */
const listOf = (event) => (/** @type {string} */ path, /** @type {number} */ count) =>
  writeFileSync(path, `[${Array.from({ length: count }, (_, index) => event(index, count))}]`);

/** Each file has a process of its own, because files with equal content count once. */
export const filesOf = (/** @type {number} */ spans) => (/** @type {string} */ path, /** @type {number} */ count) => {
  mkdirSync(path);
  for (let file = 0; file < count; file++)
    listOf((n) => span(n % 9, 1, n * 10, 5, file + 1))(join(path, `${file}.json`), spans);
};

/** @type {Record<string, [number, (path: string, size: number) => void]>} */
const SHAPES = {
  "distinct names": [1e6, listOf((n) => span(n, 1, n * 10, 5))],
  threads: [1e5, listOf((n) => span(n % 9, n, n, 500))],
  "levels of nesting": [1e5, listOf((n, count) => span(n % 9, 1, n, 2 * (count - n)))],
  "events in reverse order": [2e6, listOf((n, count) => span(n % 9, 1, (count - n) * 10, 5))],
  "MB in one argument": [
    1000,
    (path, megabytes) => {
      const piece = String.raw`{\"ph\":\"X\"}, text `.repeat(50_000);
      writeRepeated(path, megabytes, () => piece, {
        head: `[${span(1, 1, 0, 5).slice(0, -1)},"args":{"a":"`,
        tail: '"}}]',
      });
    },
  ],
  "small files": [5000, filesOf(200)],
};

/** The load, and then every section. @param {string} trace */
const visitAll = (trace) =>
  withPage(async (page) => {
    const first = await load(page, trace);
    const start = performance.now();
    await page.locator("body[data-state=ready]").waitFor();
    const sections = page.getByRole("navigation");
    for (const more of await sections.locator("details:not([open]) summary").all()) await more.click();
    for (const tab of await sections.getByRole("button").filter({ hasNotText: "Copy findings" }).all()) {
      await tab.click();
      await tab.and(page.locator("[aria-current=page]")).waitFor({ timeout: 120_000 });
      await page.locator(".section[aria-busy=false]").waitFor({ timeout: 120_000 });
    }
    return { first, all: first + (performance.now() - start) / 1000 };
  });

/** @param {string} folder */
export async function shapes(folder) {
  const trace = join(folder, "trace");
  for (const [name, [size, write]] of Object.entries(SHAPES)) {
    const measure = (/** @type {number} */ size) => {
      write(trace, size);
      return visitAll(trace).finally(() => rmSync(trace, { recursive: true }));
    };
    const [quarter, full] = [await measure(size / 4), await measure(size)];
    const growth = Math.max(full.first / quarter.first, full.all / quarter.all);
    const times = `${full.first.toFixed(1)} s to the report and ${full.all.toFixed(1)} s through every section`;
    judge(growth <= MOST_GROWTH, `${size.toLocaleString("en")} ${name}: ${times}, ${againstQuarter(growth)}`);
  }

  const command = releaseCommand();
  const [quarter = 0, full = 0] = [25_000, 100_000].map((count) => {
    filesOf(1)(`${trace}-${count}`, count);
    return fastestRun(command, "report", `${trace}-${count}`);
  });
  const figures = `${full.toFixed(1)} s, ${againstQuarter(full / quarter)}`;
  judge(full / quarter <= MOST_GROWTH, `100,000 files in the command: ${figures}`);

  const below = (/** @type {string} */ name, /** @type {string} */ line) => {
    const path = join(folder, name);
    writeFileSync(path, `title\n${line.repeat(1e6)}[${span(1, 1, 0, 5)}]`);
    return path;
  };
  const { ours: blanks, theirs: text } = fastestInTurns(
    [command, "report", below("blanks", "\n")],
    [command, "report", below("text", "x\n")],
  );
  const cost = blanks / text;
  judge(
    cost <= MOST_COST_OF_BLANKS,
    `A million blank lines above a trace take ${cost.toFixed(1)}× as long as a million lines of text (at most ${MOST_COST_OF_BLANKS}×)`,
  );
}
