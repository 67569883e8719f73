// Large Chrome JSON traces: many loads in one tab, gzip, and a fresh recording.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { pythonWith } from "./command.mjs";
import { judge } from "./manual.mjs";
import { hasPeers, loadInARow, medianOf, race, shared, withPage } from "./race.mjs";
import { writeRepeated } from "./repeat.mjs";

const MEGABYTES = 300;
const LOADS = 20;

/**
 * Writes a synthetic trace of events with nested arguments or with none, and gives its exact totals.
 * @param {string} path
 * @param {number} megabytes
 * @param {"args" | "lean"} shape
 * @returns {{ spans: number, total_ns: number }}
 */
export function writeTrace(path, megabytes, shape = "args") {
  if (hasPeers) return shared("make-trace.mjs", path, `${megabytes}`, shape);
  const event = (/** @type {number} */ n) =>
    `{"ph":"X","cat":"op","name":"op ${n % 1999}","pid":1,"tid":${n % 16},"ts":${n}.125,"dur":7.5` +
    (shape === "lean"
      ? "},\n"
      : `,"args":{"sequence":${n},"input":{"dims":[[64,3,224],[${n % 97}]],"type":"float"},"stream":7}},\n`);
  const piece = (/** @type {number} */ index) =>
    Array.from({ length: 1000 }, (_, n) => event(index * 1000 + n)).join("");
  const spans = 1000 * writeRepeated(path, megabytes, piece, { head: '{"traceEvents":[', tail: "{}]}" });
  return { spans, total_ns: spans * 7500 };
}

/**
 * @param {import("./race.mjs").Result} found
 * @param {{ spans: number, total_ns: number }} expected
 */
export const isExact = (found, { spans, total_ns }) => found.spans === spans && found.total_ns === total_ns;

/** @param {string} folder */
export async function reloads(folder) {
  const trace = join(folder, "args.json");
  const expected = writeTrace(trace, MEGABYTES);
  const finished = (await loadInARow(trace, LOADS)).filter((found) => isExact(found, expected)).length;
  judge(finished === LOADS, `${finished} of ${LOADS} loads in a row finish with exact totals`);
}

const INFLATE = `(async () => {
  const reader = bare.files[0].stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  while (!(await reader.read()).done);
})()`;

/** @param {string} folder */
export async function gzip(folder) {
  const trace = join(folder, "args.json");
  const expected = writeTrace(trace, MEGABYTES);
  writeFileSync(`${trace}.gz`, gzipSync(readFileSync(trace)));
  const inflate = () =>
    withPage(async (page) => {
      await page.evaluate(`document.body.insertAdjacentHTML("beforeend", "<input id=bare type=file>")`);
      const start = performance.now();
      await page.locator("#bare").setInputFiles(`${trace}.gz`);
      await page.evaluate(INFLATE);
      return { seconds: (performance.now() - start) / 1000 };
    });
  const [ours, { seconds }] = [
    await race(`${trace}.gz`),
    medianOf([await inflate(), await inflate(), await inflate()]),
  ];
  judge(isExact(ours, expected), "The page has the generator's totals");
  const share = Math.floor((100 * seconds) / ours.seconds);
  judge(
    share >= 85,
    `The page takes ${ours.seconds.toFixed(2)} s, at ${share}% of the rate of DecompressionStream alone (at least 85%)`,
  );
}

const PROGRAM = `import difflib
words = open(difflib.__file__).read().split()
for word in words[:110]: difflib.get_close_matches(word, words[:1500])`;

/** A trace that viztracer records. @param {string} folder */
export async function recorded(folder) {
  const [program, trace] = [join(folder, "match.py"), join(folder, "trace.json")];
  writeFileSync(program, PROGRAM);
  execFileSync(pythonWith(folder, "viztracer"), [
    "-m",
    "viztracer",
    "--quiet",
    "--tracer_entries",
    "9000000",
    "-o",
    trace,
    program,
  ]);
  const { seconds, mb_per_s } = await race(trace);
  judge(seconds * mb_per_s >= 200, `The trace has ${Math.round(seconds * mb_per_s)} MB (at least 200)`);
  if (!hasPeers) return;
  const lead = (await race(trace, "perfetto")).seconds / seconds;
  judge(
    lead >= 12,
    `The page takes ${seconds.toFixed(2)} s, ${lead.toFixed(1)}× sooner than Perfetto UI (at least 12×)`,
  );
}
