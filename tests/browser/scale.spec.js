// Files that are large enough to be shared among workers, or too large for the tab.

import { gzipSync } from "node:zlib";
import { commandReport, expect, open, pick, report, test, written } from "./support.js";

const spans = (count) =>
  Array.from({ length: count }, (_, n) => `{"ph":"X","name":"n${n % 9}","tid":1,"ts":${n},"dur":1},\n`).join("");

/** Gzip members can be joined, so this unpacks to 20 million spans. */
const huge = () => written("huge.gz", Buffer.concat([gzipSync("["), ...Array(100).fill(gzipSync(spans(200_000)))]));

test("page and command agree on a large file: whole, damaged, packed, and packed but cut", async ({ page }) => {
  const text = `[${spans(200_000)}{}]`;
  const stored = gzipSync(text, { level: 0 });
  for (const content of [text, text.replaceAll('000,"dur"', '000,dur"'), stored, stored.subarray(0, 9e6)]) {
    const path = written("large", content);
    await open(page, path);
    expect(JSON.stringify(await report(page))).toBe(JSON.stringify(commandReport(path)));
  }
});

test("progress gives bytes, rate and time left", async ({ page }) => {
  await pick(page, huge());
  await expect(page.getByRole("main")).toContainText(/\d+ MB of \d+ MB · \d+ MB\/s · \d+ (s|min) left/);
});
