import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { test } from "@playwright/test";

export const COMMAND = resolve(process.env.CARGO_TARGET_DIR ?? "target", "debug/tracedrop");

export const fixture = (name) => `tests/fixtures/${name}`;

export const command = (...words) => execFileSync(COMMAND, words, { maxBuffer: 1 << 30, stdio: "pipe" });

export const commandReport = (...words) => JSON.parse(command("report", "--format", "json", ...words));

export function written(name, content) {
  const path = test.info().outputPath(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** A folder of synthetic runs, in which `tokenize` takes `factor` times 30 ms and `parse` takes 70 ms. */
export function repeatedRuns(folder, factor, count = 6, first = 1) {
  const paths = Array.from({ length: count }, (_, run) => {
    const [parse, tokenize] = [7000 + 10 * run, 3000 * factor + 7 * ((run * 5) % count)];
    const turn = (_, index) => [
      { ph: "X", name: "parse", ts: index * (parse + tokenize), dur: parse },
      { ph: "X", name: "tokenize", ts: index * (parse + tokenize) + parse, dur: tokenize },
    ];
    return written(`${folder}/${first + run}.json`, JSON.stringify(Array.from({ length: 10 }, turn).flat()));
  });
  return dirname(paths[0]);
}
