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
  const once = () => {
    const start = performance.now();
    execFileSync(program, words, { stdio: "ignore" });
    return (performance.now() - start) / 1000;
  };
  return Math.min(...Array.from({ length: 5 }, once));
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
