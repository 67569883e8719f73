// A shell whose folder holds fixtures under the names that the manual and `--help` use.

import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { COMMAND, fixture, repeatedRuns, written } from "../support.js";

const STAND_INS = {
  "build.json": ["build.json", "run.json", "before.json", "before/a.json", "traces/a.json", "trace/trace.json"],
  "build-slower.json": ["after.json", "after/a.json", "profile.json.gz"],
  "ark.log": ["gc.log"],
  "threads.strace": ["app.strace"],
  "bigslice.json": ["bigslice.json"],
  "straggler.clog2.log": ["adlb.clog2", "job.clog2"],
  "two-heaps.etl": ["app.etl.zip"],
  "four-heaps.nettrace": ["app.nettrace"],
  "tiny-request.json": ["traces.jsonl"],
  "ninja-three-builds.ninja_log": ["build/.ninja_log"],
  "cargo-timing.html": ["target/cargo-timings/cargo-timing.html"],
  "sched-starved-compact.pftrace": ["sched.pftrace"],
  "report.folded": ["app.folded"],
  "tickets.pprof.gz": ["cpu.pprof"],
};

/** Gives a function that runs a line of shell among the stand-ins. */
export function shell() {
  const cwd = dirname(written("build.json.gz", gzipSync(readFileSync(fixture("build.json")))));
  cpSync("tests/fixtures", join(cwd, "tests/fixtures"), { recursive: true });
  for (const [name, copies] of Object.entries(STAND_INS))
    for (const copy of copies) written(copy, readFileSync(fixture(name)));
  repeatedRuns("base-runs", 1);
  repeatedRuns("new-runs", 1.5);
  repeatedRuns("nightly", 1);
  const PATH = dirname(COMMAND) + delimiter + process.env.PATH;
  const env = { ...process.env, PATH };
  return (line) => spawnSync("bash", ["-eo", "pipefail", "-c", line], { cwd, env, encoding: "utf8" });
}

/** `after` is 20% slower than `before`, and `new-runs` are 15% slower than `base-runs`. */
export function expectToRun(run, line) {
  const { status, stderr } = run(line);
  expect(status, `${line}\n${stderr}`).toBe(/--fail-above (5|10)%/.test(line) ? 3 : 0);
}
