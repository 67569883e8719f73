// Runs the script of the GitHub Action as a runner would, with a stand-in for the download of a release.

import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { expect, test } from "@playwright/test";
import { COMMAND, repeatedRuns, written } from "../support.js";

function act(inputs) {
  const [summary, output] = [written("summary.md", ""), written("output.txt", "")];
  const cwd = dirname(summary);
  const env = {
    ...process.env,
    ...{ BEFORE: repeatedRuns("base", 1), FAIL_ABOVE: "5%", KEEP: "", FOLDERS: "", COMMAND, ...inputs },
    ...{ GITHUB_STEP_SUMMARY: summary, GITHUB_OUTPUT: output, GITHUB_ACTION_PATH: resolve("."), RUNNER_TEMP: cwd },
    ...{ RUNNER_OS: "Linux", RUNNER_ARCH: "X64", ACTION_REPOSITORY: "owner/tracedrop" },
    PATH: join(cwd, "bin") + delimiter + process.env.PATH,
  };
  const { status, stdout } = spawnSync("bash", [resolve("action/compare.sh")], { cwd, env, encoding: "utf8" });
  return { status, log: stdout, summary: readFileSync(summary, "utf8"), output: readFileSync(output, "utf8") };
}

test("the action passes the same runs, and fails slower runs with the row in its summary", () => {
  expect(act({ AFTER: repeatedRuns("same", 1.001) })).toMatchObject({ status: 0, log: "", output: "status=0\n" });
  const AFTER = repeatedRuns("slower", 1.5);
  const { status, log, summary, output } = act({ AFTER });
  expect([status, output]).toEqual([3, "status=3\n"]);
  expect(log).toMatch(/^::error::tracedrop: Past the limit of 5%25\./);
  expect(summary).toMatch(/^# base → slower[\s\S]*\| tokenize \| \+15\.\d ms \| slower \| slower \|/);
  const others = [{ FAIL_ABOVE: "" }, { KEEP: "parse" }, { KEEP: "$(exit 9); tokenize" }, { FOLDERS: "each" }];
  expect(others.map((inputs) => act({ AFTER, ...inputs }).status)).toEqual([0, 0, 1, 2]);
});

test("the action downloads the command of its own release", () => {
  const stub = written("bin/gh", '#!/bin/sh\necho "$@" > asked.txt\ncp release/*.tar.gz "$RUNNER_TEMP"\n');
  chmodSync(stub, 0o755);
  const release = test.info().outputPath("release");
  mkdirSync(join(release, "tracedrop-linux-x64"), { recursive: true });
  symlinkSync(COMMAND, join(release, "tracedrop-linux-x64/tracedrop"));
  execFileSync("tar", ["-czf", "tracedrop-linux-x64.tar.gz", "tracedrop-linux-x64"], { cwd: release });
  expect(act({ AFTER: repeatedRuns("slower", 1.5), COMMAND: "" }).status).toBe(3);
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(readFileSync(test.info().outputPath("asked.txt"), "utf8")).toContain(
    `release download v${version} --repo owner/tracedrop --pattern tracedrop-linux-x64.tar.gz`,
  );
});
