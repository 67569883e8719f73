// Runs the commands and queries that the manual and `--help` show, on fixtures under the names that they use.

import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "@playwright/test";
import { COMMAND, command, fixture, repeatedRuns, written } from "../support.js";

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

const PAGES = ["README.md", ...readdirSync("docs", { recursive: true }).map((name) => join("docs", name))]
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({ path, text: readFileSync(path, "utf8") }));

const blocks = (text, language) =>
  [...text.matchAll(RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map((it) => it[1]);
const commandsIn = (text) =>
  text.split("\n").filter((line) => /^(\s*|.*\| |.*" )tracedrop [a-z-]+ /.test(line));

/** Gives a function that runs a line of shell among the stand-ins. */
function shell() {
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
function expectToRun(run, line) {
  const { status, stderr } = run(line);
  expect(status, `${line}\n${stderr}`).toBe(/--fail-above (5|10)%/.test(line) ? 3 : 0);
}

for (const { path, text } of PAGES) {
  const lines = blocks(text, "sh").flatMap(commandsIn);
  if (lines.length === 0) continue;
  test(`the commands and queries of ${path} run`, async () => {
    const run = shell();
    for (const line of lines) expectToRun(run, line);
    const database = await (
      await DuckDBInstance.create(":memory:", { file_search_path: test.info().outputDir })
    ).connect();
    for (const sql of blocks(text, "sql")) expect((await database.runAndReadAll(sql)).getRows(), sql).not.toEqual([]);
  });
}

test("every command's help has examples, which run", () => {
  const names = `${command("--help")}`.match(/(?<=^ {2})[a-z-]+(?= {2})/gm).filter((name) => name !== "help");
  const run = shell();
  expect(names).toContain("export");
  for (const words of [[], ...names.map((name) => [name])]) {
    const examples = commandsIn(`${command(...words, "--help")}`.split(/^Examples?:/m)[1]);
    expect(examples.length).toBeGreaterThan(0);
    for (const line of examples) expectToRun(run, line);
  }
});

test("every link between pages leads somewhere", () => {
  const links = PAGES.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => join(dirname(path), target)),
  );
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
  expect(PAGES.map(({ path }) => path).filter((path) => !links.includes(path))).toEqual(["README.md"]);
});
