// A tab that grants 512 MB.

import { gzipSync } from "node:zlib";
import { expect, finding, fixture, open, openSection, pick, report, test, written } from "./support.js";

test.use({ launchOptions: { executablePath: process.env.CHROMIUM, args: ["--js-flags=--wasm-max-mem-pages=8192"] } });

const MEMBERS = 100;
const SPANS = 200_000;

for (const level of [1, 9]) {
  test(`a trace that does not fit gives the report of what did, at gzip level ${level}`, async ({ page }) => {
    // The smaller file is unpacked by the worker that owns the trace, and the larger by a helper.
    const event = (_, n) => `{"ph":"X","name":"a","ts":${level === 1 ? n : 0},"dur":1},`;
    const member = gzipSync(Array.from({ length: SPANS }, event).join(""), { level });
    await open(page, written("huge.gz", Buffer.concat([gzipSync("["), ...Array(MEMBERS).fill(member)])));
    await expect(finding(page, /This report is partial.*The tracedrop command has no such limit/)).toBeVisible();
    const { source } = await report(page);
    expect(source.problems.map(({ kind }) => kind)).toEqual(["partial"]);
    expect(source.events).toBeGreaterThan(1e6);
    expect(source.events).toBeLessThan(MEMBERS * SPANS);
    await open(page, fixture("build.json"));
  });
}

const PACKED = {
  pauses: ["", (n) => `[${n}.000s][info][gc] GC(${n}) Pause Full 9M->1M(16M) 1.000ms\n`],
  "begins and ends": ["[", (n) => `{"ph":"B","name":"a","ts":${n}},{"ph":"E","ts":${n}.5},`],
};

for (const [name, [head, record]] of Object.entries(PACKED)) {
  test(`reading stops while packed ${name} still fit as spans`, async ({ page }) => {
    const member = gzipSync(Array.from({ length: SPANS }, (_, n) => record(n)).join(""), { level: 1 });
    await open(page, written("packed.gz", Buffer.concat([gzipSync(head), ...Array(MEMBERS).fill(member)])));
    await expect(finding(page, /This report is partial.*The tracedrop command has no such limit/)).toBeVisible();
  });
}

test("a saved report that does not fit ends in a message, and the next file opens", async ({ page }) => {
  const padded = (start, filling, members, end) =>
    written(
      "huge.gz",
      Buffer.concat([gzipSync(start), ...Array(members).fill(gzipSync(filling.repeat(1e7))), gzipSync(end)]),
    );
  await pick(page, padded('{"version":1,"findings":[', "  ", 40, "]}"));
  await expect(page.getByRole("alert")).toContainText("huge.gz needs more memory than the tab has");
  // This one's text fits, and the allocation for its cells fails.
  await pick(page, padded('{"version":1,"findings":[],"sections":[{"blocks":[{"rows":[[', "0,", 2, "0]]}]}]}"));
  await expect(page.getByRole("alert")).toContainText("most likely because the tab ran out of memory");
  await open(page, fixture("build.json"));
});

test("a table too large to build is shown whole, and is cut and marked only in the whole report", async ({ page }) => {
  const pause = (_, n) =>
    `[${n}.000s][info][gc] GC(${n}) Pause Young (Normal) (G1 Evacuation Pause) 9M->1M(16M) 1.000ms\n`;
  const log = written("pauses.log", Array.from({ length: 1_900_000 }, pause).join(""));
  await open(page, log);
  await openSection(page, "Collections");
  await expect(page.getByText("1,900,000 rows")).toBeVisible();
  await expect(page.getByText(/^These tables are partial/)).toHaveCount(0);
  const [count, rows] = await page.evaluate(async () => {
    const blocks = (await window.tracedrop.report()).sections.flatMap(({ blocks }) => blocks);
    const [summary, collections] = ["gc.summary", "gc.collections"].map((id) => blocks.find((it) => it.id === id));
    return [summary.rows[0][summary.columns.findIndex(({ id }) => id === "count")], collections.rows.length];
  });
  expect(count).toBe(1_900_000);
  expect(rows).toBeGreaterThan(20_000);
});
