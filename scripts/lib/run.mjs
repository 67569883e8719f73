// Runs other programs from the project's root.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("../..", import.meta.url)));

/**
 * Whether the program ran and succeeded.
 * @param {string} program
 * @param {string[]} words
 */
export function attempt(program, ...words) {
  // On Windows, npm and its programs are batch files.
  return spawnSync(program, words, { stdio: "inherit", shell: process.platform === "win32" }).status === 0;
}

/**
 * Ends this script if the program fails.
 * @param {string} program
 * @param {string[]} words
 */
export function run(program, ...words) {
  console.error(`$ ${program} ${words.join(" ")}`);
  if (!attempt(program, ...words)) stop(`${program} failed.`);
}

/**
 * What the program prints, or "" if it is missing.
 * @param {string} program
 * @param {string[]} words
 */
export function output(program, ...words) {
  return (
    spawnSync(program, words, {
      encoding: "utf8",
      maxBuffer: 1 << 28,
      stdio: ["ignore", "pipe", "ignore"],
    }).stdout?.trim() ?? ""
  );
}

/** @param {string} program */
export function onPath(program) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(message);
  process.exit(1);
}
