// GC logs and MPE logs, made by repeating a recording or a fixture with shifted times.

import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { writeRepeated } from "./repeat.mjs";

const sample = (/** @type {string} */ name) => gunzipSync(readFileSync(`www/samples/${name}.gz`)).toString();

/**
 * @param {string} name
 * @param {RegExp} keep the lines to repeat
 * @param {RegExp} span what stands for a span
 * @param {(text: string, copy: number) => string} shift
 * @returns {import("./repeat.mjs").Writer}
 */
function repeated(name, keep, span, shift) {
  return (path, megabytes) => {
    const text = `${sample(name)
      .split("\n")
      .filter((line) => keep.test(line))
      .join("\n")}\n`;
    return [...text.matchAll(span)].length * writeRepeated(path, megabytes, (copy) => shift(text, copy));
  };
}

const plus = (/** @type {number} */ amount) => (/** @type {string} */ digits) => `${Number(digits) + amount}`;

const shiftHotspot = (/** @type {string} */ text, /** @type {number} */ copy) =>
  text.replace(/(?<=^\[)\d+/gm, plus(copy * 16)).replace(/(?<=GC\()\d+/g, plus(copy * 120));

/** @param {string} text @param {number} copy */
function shiftArk(text, copy) {
  const later = (/** @type {string} */ stamp) => {
    const date = new Date(Date.parse(`${stamp.slice(0, 6)} 2001 ${stamp.slice(7)} UTC`) + copy * 300_000);
    const [, day, month, , time] = date.toUTCString().split(" ");
    return `${month} ${day} ${time}`;
  };
  return text.replace(/(?<=gc: \[)\d+/g, plus(copy * 60)).replace(/[A-Z][a-z]{2} \d\d \d\d:\d\d:\d\d/g, later);
}

const [RANKS, STATES, RECORDS_IN_A_BLOCK] = [16, 8, 2016];

/** Every rank starts a state, then every rank stops it. */
function mpeEvents(/** @type {number} */ block) {
  return Array.from({ length: RECORDS_IN_A_BLOCK }, (_, index) => {
    const [n, step] = [block * RECORDS_IN_A_BLOCK + index, Math.floor(index / RANKS)];
    return { seconds: n * 1e-5 + (n % 7) * 1e-6, rank: index % RANKS, id: 600 + (step % (2 * STATES)) };
  });
}

const states = Array.from({ length: STATES }, (_, n) => ({ start: 600 + 2 * n, stop: 601 + 2 * n, name: `state${n}` }));

/** @type {import("./repeat.mjs").Writer} */
function clog2(path, megabytes) {
  const record = (/** @type {number} */ seconds, /** @type {number[]} */ ...integers) => {
    const bytes = Buffer.alloc(8 + 4 * integers.length);
    bytes.writeDoubleBE(seconds);
    for (const [index, value] of integers.entries()) bytes.writeInt32BE(value, 8 + 4 * index);
    return bytes;
  };
  const padded = (/** @type {string} */ text, /** @type {number} */ size) => Buffer.concat([Buffer.from(text)], size);
  const head = padded(
    ["CLOG-02.44", "is_big_endian=", "TRUE ", "is_finalzed=", "TRUE ", "block_size=", "65536"].join("\0"),
    1024,
  );
  const definitions = states.flatMap(({ start, stop, name }) => [
    record(0, 0, 0, 0, 2, 0, start, stop, 0),
    padded("", 24),
    padded(name, 72),
  ]);
  const block = (/** @type {number} */ index) => {
    const events = mpeEvents(index).map(({ seconds, rank, id }) => record(seconds, 0, rank, 0, 5, id, 0));
    return Buffer.concat([...events, record(0, 0, 0, 0, 1)], 65536);
  };
  const tail = Buffer.concat([...definitions, record(1e8, 0, 0, 0, 0)]);
  return (writeRepeated(path, megabytes, block, { head, tail }) * RECORDS_IN_A_BLOCK) / 2;
}

/** @type {import("./repeat.mjs").Writer} */
function clog2Text(path, megabytes) {
  const line = (/** @type {number} */ seconds, /** @type {number} */ rank, /** @type {string} */ rest) =>
    `ts=${seconds.toFixed(6)} icomm=0 rank=${rank} thd=0 type=${rest}\n`;
  const tail = states.map(({ start, stop, name }) =>
    line(0, 0, `sdef state=0 s_et=${start} e_et=${stop} color=red name=${name} fmt=`),
  );
  const block = (/** @type {number} */ index) =>
    mpeEvents(index)
      .map(({ seconds, rank, id }) => line(seconds, rank, `bare et=${id}`))
      .join("");
  return (
    (writeRepeated(path, megabytes, block, { head: "CLOG-02.44\n", tail: tail.join("") }) * RECORDS_IN_A_BLOCK) / 2
  );
}

export const LOG_WRITERS = {
  hotspot: repeated("hotspot.log", /GC\(/, /Pause.*ms$/gm, shiftHotspot),
  "hotspot-pauses-only": repeated("hotspot.log", /Pause.*ms$/, /Pause.*ms$/gm, shiftHotspot),
  ark: repeated("ark.log", /./, /paused:/g, shiftArk),
  jdk8: repeated("jdk8.log", /secs/, /Times/g, (text, copy) => text.replace(/(?<=0: )\d+(?=\.\d+: )/g, plus(copy))),
  go: repeated("go.log", /^gc/, /^gc|clock/gm, (text, copy) =>
    text.replace(/(?<=^gc )\d+/gm, plus(copy * 23)).replace(/(?<=@)\d+/g, plus(copy)),
  ),
  node: repeated("node.log", /ms: /, /ms: /g, (text, copy) => text.replace(/\d+(?= ms: )/g, plus(copy * 3000))),
  clog2,
  "clog2-text": clog2Text,
};
