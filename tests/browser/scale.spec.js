// Files that are large enough to be shared among workers, or too large for the tab.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { KERNEL_WRITERS } from "../../scripts/bench/kernel.mjs";
import { choose, commandReport, expect, expectState, open, pick, report, slowTrace, test, written } from "./support.js";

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

test("the helpers read the long streams of a CTF trace: in a tar, in a cut tar and in a folder", async ({ page }) => {
  const [tar, folder] = ["trace.tar", "trace"].map((name) => test.info().outputPath(name));
  mkdirSync(folder);
  const calls = KERNEL_WRITERS.ctf(tar, 24);
  execFileSync("tar", ["-xf", tar, "-C", folder]);
  // The spare worker and its helpers, once the warm-up is over.
  const cores = Math.min(await page.evaluate(() => navigator.hardwareConcurrency), 7);
  await expect.poll(() => page.workers().length).toBe(1 + cores);
  const countBlockingReads = () => {
    const read = FileReaderSync.prototype.readAsArrayBuffer;
    self.blockingBytes = 0;
    FileReaderSync.prototype.readAsArrayBuffer = function (blob) {
      self.blockingBytes += blob.size;
      return read.call(this, blob);
    };
  };
  const workers = page.workers();
  for (const worker of workers) await worker.evaluate(countBlockingReads);

  await open(page, tar);
  const counts = await Promise.all(workers.map((worker) => worker.evaluate(() => self.blockingBytes).catch(() => 0)));
  // The owner reads only the start of each of the five files.
  expect(Math.max(...counts)).toBeGreaterThan(1e6);
  expect(Math.max(...counts)).toBeLessThan(8e6);
  const found = await report(page);
  // A switch follows every eight calls, and each call has an entry and an exit.
  expect(found.source.events).toBe((calls / 8) * 17);
  expect(found).toEqual(commandReport(tar));

  const cut = written("cut.tar", readFileSync(tar).subarray(0, 23e6));
  await open(page, cut);
  expect(await report(page)).toEqual(commandReport(cut));
  await choose(page, "Open folder", folder);
  await expectState(page, "ready");
  expect(await report(page)).toEqual(commandReport(folder));
});

test("progress gives bytes, rate and time left", async ({ page }) => {
  // An estimate needs 10 MB and 2 s. Stored spaces give the bytes and the clock gives the time, on a machine of any speed.
  await page.clock.install();
  await pick(page, slowTrace(1000, 12e6));
  await expect(page.getByRole("main")).toContainText(/[1-9]\d* MB of/);
  await page.clock.fastForward(5000);
  await expect(page.getByRole("main")).toContainText(/\d+ MB of \d+ MB · \d+ MB\/s · \d+ (s|min) left/);
});
