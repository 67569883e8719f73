// The inputs of the scenario `loads`, each with its peer and its targets.

import { writeTrace } from "./chrome-json.mjs";
import { DOTNET_WRITERS } from "./dotnet.mjs";
import { KERNEL_WRITERS } from "./kernel.mjs";
import { LOG_WRITERS } from "./logs.mjs";
import { PROTOBUF_MEGABYTES, writeProtobuf } from "./perfetto.mjs";
import { tiledJson, tiledText } from "./real-traces.mjs";

/**
 * @typedef {object} Input
 * @property {string} title
 * @property {(path: string, megabytes: number) => number | void} write gives the number of spans, if it knows them
 * @property {"perfetto" | "read" | "json-parse"} peer
 * @property {number} lead the least ratio of tracedrop's rate to the peer's
 * @property {number} [coldLead] the same, for a file that is chosen as soon as the page shows
 * @property {number} [memory] the most memory, as a multiple of the file's size
 * @property {number} [megabytes]
 * @property {boolean} [isReal] whether it is made from the corpus
 */

/** @param {"args" | "lean"} shape @returns {import("./repeat.mjs").Writer} */
const synthetic = (shape) => (path, megabytes) => writeTrace(path, megabytes, shape).spans;

/** @type {(title: string, write: Input["write"], more?: Partial<Input>) => Input} */
const againstJsonParse = (title, write, more) => ({ title, write, peer: "json-parse", lead: 3, ...more });

const REAL_JSON = /** @type {const} */ ({ peer: "perfetto", lead: 16, coldLead: 11, isReal: true });
const REAL_TEXT = /** @type {const} */ ({ peer: "read", isReal: true });
const SECONDS = /(?<= )\d+(?=\.\d{6}:? )/g;

/** @type {Input[]} */
export const INPUTS = [
  { title: "Chrome JSON, Chromium's events", write: tiledJson("chromium-toplevel.json.gz"), ...REAL_JSON },
  { title: "Chrome JSON, PyTorch's events", write: tiledJson("pytorch-ns-resolution.json.gz"), ...REAL_JSON },
  { title: "Chrome JSON, synthetic with arguments", write: synthetic("args"), peer: "perfetto", lead: 20 },
  { title: "Chrome JSON, synthetic without arguments", write: synthetic("lean"), peer: "perfetto", lead: 12 },
  {
    title: "Perfetto protobuf, synthetic",
    write: writeProtobuf,
    peer: "perfetto",
    lead: 20,
    megabytes: PROTOBUF_MEGABYTES,
  },
  {
    title: "strace, recorded calls",
    write: tiledText("strace/threads-f-ttt-T.strace", SECONDS),
    lead: 0.3,
    ...REAL_TEXT,
  },
  {
    title: "ftrace text, recorded events",
    write: tiledText("ftrace/public/ftrace-syscalls.txt", SECONDS),
    lead: 0.33,
    ...REAL_TEXT,
  },
  againstJsonParse("HotSpot, with phases", LOG_WRITERS.hotspot),
  againstJsonParse("HotSpot, pauses only", LOG_WRITERS["hotspot-pauses-only"]),
  againstJsonParse("JDK 8", LOG_WRITERS.jdk8),
  againstJsonParse("Ark, synthetic", LOG_WRITERS.ark),
  againstJsonParse("Go", LOG_WRITERS.go, { memory: 1 }),
  againstJsonParse("Node", LOG_WRITERS.node),
  againstJsonParse("CLOG2, synthetic", LOG_WRITERS.clog2),
  againstJsonParse("CTF, synthetic", KERNEL_WRITERS.ctf, { lead: 2, memory: 1.5 }),
  againstJsonParse("ETL, synthetic", DOTNET_WRITERS.etl, { lead: 1 }),
  againstJsonParse("nettrace, synthetic", DOTNET_WRITERS.nettrace),
];
