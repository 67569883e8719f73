// Requests: a million spans in the page against JSON.parse on the same file, and one trace of 200,000 spans.

import { closeSync, openSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasPeers, judge, race } from "./race.mjs";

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
  console.log(`${SPANS} spans in ${Math.round(megabytes)} MB`);
  if (hasPeers) {
    const ratio = (await race(path, "json-parse")).seconds / ours.seconds;
    judge(ratio >= 2, `JSON.parse takes ${ratio.toFixed(2)}× as long (at least 2×)`);
    const share = (ours.memory_mb ?? Number.NaN) / megabytes;
    judge(share < 0.5, `the page's memory is ${share.toFixed(2)}× the file's size (under 0.5×)`);
  }
  writeRequests(path, IN_ONE_TRACE, IN_ONE_TRACE);
  console.log(`one trace of ${IN_ONE_TRACE} spans takes ${(await race(path)).seconds} s`);
  rmSync(path);
}
