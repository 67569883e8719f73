// Large traces with a real producer's mix of events, made by repeating a recording of the corpus end to end.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { SHARED } from "./race.mjs";
import { writeRepeated } from "./repeat.mjs";

const CORPUS = `${SHARED}/../corpus`;

/** @param {string} name */
export const tiledJson = (name) => (/** @type {string} */ path, /** @type {number} */ megabytes) => {
  execFileSync("python3", [`${SHARED}/tile-trace.py`, `${CORPUS}/chrome-json/${name}`, path, `${megabytes}`]);
};

/**
 * @param {string} name
 * @param {RegExp} seconds the whole seconds of each line's time
 */
export const tiledText = (name, seconds) => (/** @type {string} */ path, /** @type {number} */ megabytes) => {
  const text = readFileSync(`${CORPUS}/${name}`, "utf8").replace(/^#.*\n/gm, "");
  const times = (text.match(seconds) ?? []).map(Number);
  const period = Math.max(...times) - Math.min(...times) + 1;
  writeRepeated(path, megabytes, (copy) => text.replace(seconds, (digits) => `${Number(digits) + copy * period}`));
};
