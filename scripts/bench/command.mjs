// Times programs.

import { execFileSync } from "node:child_process";
import { run } from "../lib/run.mjs";

/** Builds the command, and gives its path. */
export function releaseCommand() {
  run("cargo", "build", "--locked", "--release");
  return `${process.env.CARGO_TARGET_DIR ?? "target"}/release/tracedrop`;
}

/**
 * The best of five, in seconds.
 * @param {string} program
 * @param {string[]} words
 */
export function fastestRun(program, ...words) {
  return Math.min(...Array.from({ length: 5 }, () => secondsOf([program, ...words])));
}

/** @typedef {[program: string, ...words: string[]]} Command */

/**
 * The fastest run of each. They take turns, since a slow moment of the machine outlasts five short runs.
 * @param {Command} ours
 * @param {Command} theirs
 */
export function fastestInTurns(ours, theirs) {
  const rounds = Array.from({ length: 25 }, () => ({ ours: secondsOf(ours), theirs: secondsOf(theirs) }));
  return {
    ours: Math.min(...rounds.map((round) => round.ours)),
    theirs: Math.min(...rounds.map((round) => round.theirs)),
  };
}

/** @param {Command} command */
function secondsOf([program, ...words]) {
  const start = performance.now();
  execFileSync(program, words, { stdio: "ignore" });
  return (performance.now() - start) / 1000;
}

/** Node cannot ask what a child has used. macOS gives the peak in bytes, and Linux in kibibytes. */
const USAGE = `import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(json.dumps({"seconds": seconds, "cpuSeconds": used.ru_utime + used.ru_stime, "megabytes": megabytes}))`;

/**
 * The time and the peak resident memory of one run.
 * @param {Command} command
 * @returns {{ seconds: number, cpuSeconds: number, megabytes: number }}
 */
export function usageOf(command) {
  return JSON.parse(execFileSync("python3", ["-c", USAGE, ...command], { encoding: "utf8", stdio: "pipe" }));
}

/**
 * The path of a Python that has this package.
 * @param {string} folder
 * @param {string} name
 */
export function pythonWith(folder, name) {
  run("python3", "-m", "venv", `${folder}/python`);
  run(`${folder}/python/bin/pip`, "install", "--quiet", "--disable-pip-version-check", name);
  return `${folder}/python/bin/python`;
}
