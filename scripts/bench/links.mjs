// A million spans of requests against JSON.parse on the same file, one trace of 200,000 spans, and the cost of links.

import { closeSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { judge, record } from "./manual.mjs";
import { hasPeers, inTurns, race } from "./race.mjs";
import { tiledJson } from "./real-traces.mjs";

const SPANS = 1_000_000;
const IN_ONE_TRACE = 200_000;
const PER_BATCH = 500;

/** @param {number} seed */
const hex = (seed) => (Math.imul(seed + 1, 0x9e3779b1) >>> 0).toString(16).padStart(8, "0");

/** @param {string} key @param {string} value */
const attribute = (key, value) => `{"key":"${key}","value":{"stringValue":"${value}"}}`;

/**
 * A trace has a root, which makes calls one after another. Each call has a client span and a server span.
 * @param {number} number
 * @param {number} size
 */
function span(number, size) {
  const [trace, index] = [Math.floor(number / size), number % size];
  const call = (index + 1) >> 1;
  const [start, length] =
    index === 0 ? [0, 500 * size + 2000] : [1000 * call + 50 * (1 - (index % 2)), 700 + 200 * (index % 2)];
  const time = (/** @type {number} */ at) => `17672${`${trace * 20_000 + at}`.padStart(11, "0")}000`;
  const id = (/** @type {number} */ other) => hex(trace) + hex(other);
  const name = index === 0 ? "GET /checkout" : `${index % 2 ? "call" : "GET"} /step/${call % 7}`;
  const attributes = [
    attribute("http.request.method", "GET"),
    attribute("url.path", `/items/${number}`),
    attribute("cache.hit", number % 13 ? "true" : "false"),
  ];
  const parent = index === 0 ? "" : id(index % 2 ? 0 : index - 1);
  return (
    `{"traceId":"${hex(trace).repeat(4)}","spanId":"${id(index)}","parentSpanId":"${parent}","flags":256,` +
    `"name":"${name}","kind":${index % 2 ? 3 : 2},"startTimeUnixNano":"${time(start)}",` +
    `"endTimeUnixNano":"${time(start + length + (index === 0 ? trace % 97 : 0))}","attributes":[${attributes}],"status":{}}`
  );
}

/**
 * Writes one document, since JSON.parse cannot read a document per line.
 * @param {string} path
 * @param {number} count
 * @param {number} size The spans per trace.
 */
export function writeRequests(path, count, size) {
  const file = openSync(path, "w");
  for (let first = 0; first < count; first += PER_BATCH) {
    const service = attribute("service.name", "shop");
    const spans = Array.from({ length: PER_BATCH }, (_, index) => span(first + index, size));
    const batch = `{"resource":{"attributes":[${service}]},"scopeSpans":[{"spans":[${spans}]}]}`;
    writeFileSync(file, (first ? "," : '{"resourceSpans":[') + batch);
  }
  // The runner of JSON.parse counts the entries of this key.
  writeFileSync(file, '],"traceEvents":[]}');
  closeSync(file);
}

/** @param {string} folder */
export async function requests(folder) {
  const path = join(folder, "requests.json");
  writeRequests(path, SPANS, 20);
  const [ours, megabytes] = [await race(path), statSync(path).size / 1e6];
  record(`${SPANS.toLocaleString("en")} spans in ${Math.round(megabytes)} MB open in ${ours.seconds.toFixed(2)} s`);
  if (hasPeers) {
    const ratio = (await race(path, "json-parse")).seconds / ours.seconds;
    judge(ratio >= 2, `JSON.parse takes ${ratio.toFixed(2)}× as long (at least 2×)`);
    const share = (ours.memory_mb ?? Number.NaN) / megabytes;
    judge(share < 0.5, `The page's memory is ${share.toFixed(2)}× the file's size (under 0.5×)`);
  }
  writeRequests(path, IN_ONE_TRACE, IN_ONE_TRACE);
  record(`One trace of ${IN_ONE_TRACE.toLocaleString("en")} spans opens in ${(await race(path)).seconds.toFixed(2)} s`);
  rmSync(path);
}

/**
 * The events of one turn of each producer, with about as many links per span as recorded traces have.
 * @type {Record<string, (id: number) => object[]>}
 */
const TURNS = {
  Chromium: (id) => {
    const [ts, flow] = [100 * id, { cat: "toplevel.flow", name: "Task", id, pid: 1 }];
    const args = { src_file: "base/task/sequence_manager.cc", src_func: "PostTask", data: "x".repeat(200) };
    const task = { ph: "X", cat: "toplevel", name: "RunTask", pid: 1, args };
    return [
      { ...task, tid: 1, ts, dur: 40 },
      { ...flow, ph: "s", tid: 1, ts: ts + 10 },
      { ...task, tid: 2, ts: ts + 50, dur: 40 },
      { ...flow, ph: "f", tid: 2, ts: ts + 50, bp: "e" },
      { ...task, name: `Step ${id % 50}`, tid: 2, ts: ts + 60, dur: 20 },
    ];
  },
  PyTorch: (id) => {
    const [ts, flow] = [100 * id, { cat: "ac2g", name: "ac2g", id }];
    const [cpu, gpu] = [1, 0].map((pid) => ({ pid, tid: 7 }));
    const operator = { ph: "X", cat: "cpu_op", ...cpu, args: { "External id": id, "Input Dims": "x".repeat(200) } };
    const launch = { ph: "X", args: { "External id": id, correlation: id } };
    return [
      ...[0, 1, 2].map((depth) => ({ ...operator, name: `aten::${depth}`, ts: ts + depth, dur: 40 - 2 * depth })),
      { ...launch, ...cpu, cat: "cuda_runtime", name: "cudaLaunchKernel", ts: ts + 10, dur: 10 },
      { ...flow, ...cpu, ph: "s", ts: ts + 10 },
      { ...launch, ...gpu, cat: "kernel", name: `gemm ${id % 50}`, ts: ts + 30, dur: 60 },
      { ...flow, ...gpu, ph: "f", ts: ts + 30, bp: "e" },
    ];
  },
};

/** @type {Record<string, string>} */
const RECORDINGS = { Chromium: "chromium-toplevel.json.gz", PyTorch: "pytorch-ns-resolution.json.gz" };

/**
 * Races a trace against a copy of the same size, in which the events and the keys of links are renamed.
 * @param {string} title
 * @param {string} path
 */
async function againstUnlinked(title, path) {
  const text = readFileSync(path, "utf8");
  const copy = `${path}.unlinked`;
  writeFileSync(copy, text.replace(/"ph":"[sf]"/g, '"ph":"N"').replaceAll('"correlation"', '"xorrelation"'));
  const [linked, unlinked] = await inTurns([path, copy].map((trace) => () => race(trace, "tracedrop", 1)));
  const ratio = Number(linked?.seconds) / Number(unlinked?.seconds);
  judge(ratio <= 1.15, `${title}: with links it takes ${ratio.toFixed(2)}× as long (at most 1.15×)`);
}

/** @param {string} folder */
export async function links(folder) {
  const path = join(folder, "links.json");
  for (const [producer, turn] of Object.entries(TURNS)) {
    const traceEvents = Array.from({ length: 150_000 }, (_, id) => turn(id + 1)).flat();
    writeFileSync(path, JSON.stringify({ traceEvents }));
    await againstUnlinked(`${producer}, synthetic`, path);
  }
  for (const [producer, recording] of hasPeers ? Object.entries(RECORDINGS) : []) {
    tiledJson(recording)(path, 200);
    await againstUnlinked(`${producer}, recorded`, path);
  }
}
