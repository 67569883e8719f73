// Files that are large enough to be shared among workers, or too large for the tab.

import { gzipSync } from "node:zlib";
import { commandReport, expect, open, pick, report, slowTrace, test, written } from "./support.js";

const spans = (count) =>
  Array.from({ length: count }, (_, n) => `{"ph":"X","name":"n${n % 9}","tid":1,"ts":${n},"dur":1},\n`).join("");

test("page and command agree on a large file: whole, damaged, packed, and packed but cut or garbled", async ({
  page,
}) => {
  const text = `[${spans(200_000)}{}]`;
  const stored = gzipSync(text, { level: 0 });
  const [damaged, garbled] = [text.replaceAll('000,"dur"', '000,dur"'), Buffer.from(stored).fill(0xff, 6e6, 7e6)];
  for (const content of [text, damaged, stored, stored.subarray(0, 9e6), garbled]) {
    const path = written("large", content);
    await open(page, path);
    expect(JSON.stringify(await report(page))).toBe(JSON.stringify(commandReport(path)));
  }
});

for (const cores of [1, 3, 6]) {
  test(`they agree on ${cores} cores where helpers take arguments for events`, async ({ page }) => {
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Emulation.setHardwareConcurrencyOverride", { hardwareConcurrency: cores });
    await page.reload();
    // The spare worker and its helpers, once the warm-up is over.
    await expect.poll(() => page.workers().length).toBe(1 + cores);
    const decoys = JSON.stringify(Array(30_000).fill({ ph: "X", name: "decoy", ts: 0, dur: 1 }));
    const event = (_, n) =>
      `{"ph":"X","name":"step ${n >> 12}","tid":${n % 3},"ts":${n}.5,"dur":2,"args":{"list":${n % 20_000 ? n : decoys}}}`;
    const text = `[${Array.from({ length: 300_000 }, event)}]`;
    for (const path of [written("long.json", text), written("long.json.gz", gzipSync(text, { level: 1 }))]) {
      await open(page, path);
      const found = await report(page);
      expect(found.source.events).toBe(300_000);
      expect(JSON.stringify(found)).toBe(JSON.stringify(commandReport(path)));
    }
  });
}

test("progress gives bytes, rate and time left", async ({ page }) => {
  // An estimate needs 10 MB and 2 s. Stored spaces give the bytes and the clock gives the time, on a machine of any speed.
  await page.clock.install();
  await pick(page, slowTrace(1000, 12e6));
  await expect(page.getByRole("main")).toContainText(/[1-9]\d* MB of/);
  await page.clock.fastForward(5000);
  await expect(page.getByRole("main")).toContainText(/\d+ MB of \d+ MB · \d+ MB\/s · \d+ (s|min) left/);
});
