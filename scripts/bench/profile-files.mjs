// One synthetic profile in four formats, and a recorded JFR file.
//
// The call tree has 300,000 frames of 20,000 functions, and is 56 deep on average. No sample has anything to do with the
// next, which is harder than a real profile. Every tenth sample ends in HOT_FUNCTION, and no other does.

import { execFileSync } from "node:child_process";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { varint } from "./varint.mjs";

const FRAMES = 300_000;
const FUNCTIONS = 20_000;

const nameOf = (/** @type {number} */ index) => `service/pkg${index % 200}.fn${index}`;
export const HOT_FUNCTION = nameOf(0);

/** Gives whole numbers below a limit, and the same ones in every run. */
function randomIntegers(state = 1) {
  return (/** @type {number} */ limit) => {
    state = (state * 48271) % 2147483647;
    return Math.floor((state / 2147483647) * limit);
  };
}

/** The last frame is the only one of the hot function. Parents are recent frames, which makes the tree deep. */
function callTree() {
  const below = randomIntegers();
  const frames = [{ parent: -1, callee: 1 }];
  for (let index = 1; index < FRAMES; index++)
    frames.push({ parent: index - 1 - below(Math.ceil(index / 3)), callee: 1 + below(FUNCTIONS - 1) });
  return [...frames, { parent: FRAMES - 1, callee: 0 }];
}

/** The leaf of each sample. @param {number} count */
function leaves(count) {
  const below = randomIntegers(2);
  return Array.from({ length: count }, (_, index) => (index % 10 === 0 ? FRAMES : below(FRAMES)));
}

/**
 * Writes one piece per sample, which is made from what `spell` gives for its functions, leaf first.
 * @param {string} path
 * @param {number} count
 * @param {(index: number) => string} spell
 * @param {(stack: string[], sample: number) => string} piece
 */
function writeSamples(path, count, spell, piece, tail = "") {
  const [tree, file] = [callTree(), openSync(path, "w")];
  const spelled = Array.from({ length: FUNCTIONS }, (_, index) => spell(index));
  leaves(count).forEach((leaf, sample) => {
    const stack = [];
    for (let frame = tree[leaf]; frame; frame = tree[frame.parent]) stack.push(spelled[frame.callee] ?? "");
    writeFileSync(file, piece(stack, sample), "latin1");
  });
  writeFileSync(file, tail, "latin1");
  closeSync(file);
}

const bytesOf = (/** @type {number} */ value) => String.fromCharCode(...varint(value));

/**
 * A field of protobuf, with one character per byte.
 * @param {number} number
 * @param {number | string} value
 */
const field = (number, value) =>
  typeof value === "number"
    ? bytesOf(number * 8) + bytesOf(value)
    : bytesOf(number * 8 + 2) + bytesOf(value.length) + value;

/** @typedef {(path: string, count: number) => void} Writer */

/** @type {Writer} */
function writePprof(path, count) {
  const ids = Array.from({ length: FUNCTIONS }, (_, index) => index + 1);
  const symbols = ids.map(
    (id) => field(4, field(1, id) + field(4, field(1, id))) + field(5, field(1, id) + field(2, id + 2)),
  );
  const strings = ["", "cpu", "nanoseconds", ...ids.map((id) => nameOf(id - 1))].map((text) => field(6, text));
  const [type, value] = [field(1, field(1, 1) + field(2, 2)), field(2, 10_000_000)];
  writeSamples(
    path,
    count,
    (index) => bytesOf(index + 1),
    (stack, sample) => (sample === 0 ? type : "") + field(2, field(1, stack.join("")) + value),
    [...symbols, ...strings].join(""),
  );
  writeFileSync(path, gzipSync(readFileSync(path)));
}

/** @type {Writer} */
function writeFolded(path, count) {
  writeSamples(path, count, nameOf, (stack) => `${stack.reverse().join(";")} 3\n`);
}

/** @type {Writer} */
function writePerfScript(path, count) {
  writeSamples(
    path,
    count,
    (index) => `\t${(0x400000 + index * 64).toString(16).padStart(16)} ${nameOf(index)}+0x1c (/srv/app/server)\n`,
    (stack, sample) =>
      `server  4242   ${(100 + sample / 1000).toFixed(6)}:    1000000 cpu-clock: \n${stack.join("")}\n`,
  );
}

/** @type {Writer} */
function writeCpuProfile(path, count) {
  const tree = callTree();
  const place = { scriptId: "1", url: "file:///app.js", columnNumber: 0 };
  const callFrames = [
    { functionName: "(root)", url: "" },
    ...tree.map(({ callee }) => ({ functionName: nameOf(callee), lineNumber: callee, ...place })),
  ];
  const nodes = callFrames.map((callFrame, at) => ({ id: at + 1, callFrame, children: /** @type {number[]} */ ([]) }));
  for (const [index, { parent }] of tree.entries()) nodes[parent + 1]?.children.push(index + 2);
  const [samples, timeDeltas] = [leaves(count).map((leaf) => leaf + 2), Array(count).fill(1000)];
  writeFileSync(path, JSON.stringify({ nodes, startTime: 0, endTime: count * 1000, samples, timeDeltas }));
}

const ALLOCATOR = `public class Allocator {
  static volatile byte[] kept;
  static void allocate(int depth) { if (depth == 0) kept = new byte[1500]; else allocate(depth - 1); }
  public static void main(String[] words) { for (int i = Integer.parseInt(words[0]); i > 0; i--) allocate(i % 40); }
}`;

/**
 * Records a loop that allocates `count` arrays. Its buffers are so small that most of the arrays are sampled.
 * @param {string} java
 * @returns {Writer}
 */
export const jfrRecorder = (java) => (path, count) => {
  const source = join(dirname(path), "Allocator.java");
  writeFileSync(source, ALLOCATOR);
  const event = ["enabled=true", "throttle=off", "stackTrace=true"].map((it) => `+jdk.ObjectAllocationSample#${it}`);
  const recording = `-XX:StartFlightRecording:filename=${path},maxsize=0,settings=none,${event.join(",")}`;
  execFileSync(java, ["-XX:TLABSize=2k", "-XX:-ResizeTLAB", recording, source, `${count}`]);
};

/** Each file's name, its writer and its number of samples. */
export const PROFILES = [
  { name: "big.pb.gz", write: writePprof, count: 1_000_000 },
  { name: "big.folded", write: writeFolded, count: 100_000 },
  { name: "big.cpuprofile", write: writeCpuProfile, count: 1_000_000 },
  { name: "big.perf.txt", write: writePerfScript, count: 50_000 },
];
