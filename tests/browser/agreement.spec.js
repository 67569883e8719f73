// The page and the command give the same report, on the fixtures and on the corpus.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { commandReport, expect, open, pick, report, test } from "./support.js";

const CORPUS = [
  "chrome-json",
  "chrome-json/tiny",
  "bigslice",
  "ark-gc",
  "hotspot-gc",
  "clog2",
  "ctf/public",
  "ctf/recorded",
  "strace",
  "dotnet",
  "perfetto",
  "links",
  "planted",
  "profiles",
].map((folder) => `../shared/corpus/${folder}`);

const isTrace = (entry) =>
  entry.isFile() &&
  (/^(perf|sched)-.*\.txt$/.test(entry.name) || !/\.expected\.|^cases\.json$|\.(md|txt)$/.test(entry.name));

for (const folder of ["tests/fixtures", ...CORPUS]) {
  test(`page and command agree on ${folder}`, async ({ page }) => {
    test.skip(CORPUS.includes(folder) && !existsSync(folder), `There is no ${folder}.`);
    const traces = readdirSync(folder, { withFileTypes: true }).filter(isTrace);
    expect(traces.length).toBeGreaterThan(0);
    for (const path of traces.map(({ name }) => join(folder, name))) {
      let expected;
      try {
        expected = commandReport(path);
      } catch (error) {
        // The corpus has traces without events, which the page and the command must refuse in the same words.
        if (!CORPUS.includes(folder) || error.status !== 1) throw error;
        await pick(page, path);
        await expect(page.getByRole("alert")).toHaveText(`${error.stderr}`.replace("tracedrop: ", ""));
        continue;
      }
      await open(page, path);
      expect(isDeepStrictEqual(await report(page), expected), path).toBe(true);
    }
  });
}
