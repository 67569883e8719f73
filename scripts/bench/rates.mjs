// Holds formats to the rate at which the browser's own JSON.parse reads a Chrome trace.

import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeTrace } from "./chrome-json.mjs";
import { hasPeers, judge, race } from "./race.mjs";

const MEGABYTES = 200;

/**
 * Writes a file of about that size, and gives how many spans it holds.
 * @typedef {(path: string, megabytes: number) => number} Writer
 */

/** @param {Record<string, Writer>} writers */
export function againstJsonParse(writers) {
  return async (/** @type {string} */ folder) => {
    const reference = join(folder, "args.json");
    console.log(`${MEGABYTES} MB of each format`);
    if (hasPeers) writeTrace(reference, MEGABYTES);
    const least = hasPeers ? (await race(reference, "json-parse")).mb_per_s : 0;
    for (const [name, write] of Object.entries(writers)) {
      const [own, path] = [join(folder, name), join(folder, name, "trace")];
      mkdirSync(own);
      const spans = write(path, MEGABYTES);
      const found = await race(path);
      judge(found.spans === spans, `${name}: the generator's ${spans} spans`);
      if (hasPeers)
        judge(found.mb_per_s >= least, `${name}: ${(found.mb_per_s / least).toFixed(2)}× JSON.parse's rate`);
      rmSync(own, { recursive: true });
    }
  };
}
