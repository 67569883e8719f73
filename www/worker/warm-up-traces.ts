// One synthetic trace per family of formats. The formats of a family share most of the code that reads and sums them.

import type { NamedFile } from "../client/list-files";

const PARTS = 40;

/** One thread posts a task, and another thread runs it. These are the events that producers write most. */
function task(n: number): string {
  const [ts, name] = [100 * n, `"name":"step ${n % 499}"`];
  const on = (thread: number, time: number) => `"pid":1,"tid":${thread + 2 * (n % 3)},"ts":${ts + time}`;
  const flow = `"cat":"toplevel.flow","name":"post","id":${n}`;
  return [
    `{"ph":"X","cat":"cuda_runtime",${name},${on(1, 2)}.5,"dur":${1 + (n % 7)},"args":{"n":1,"correlation":${n}}}`,
    `{"ph":"I","cat":"toplevel",${name},${on(1, 10)},"s":"t","args":{}}`,
    `{"ph":"X","cat":"toplevel",${name},${on(1, 0)},"dur":40,"tdur":30,"args":{"dims":[[${n % 97},3]],"k${n % 5}":"v"}}`,
    `{"ph":"X","cat":"kernel",${name},${on(2, 50)}.25,"dur":${20 + (n % 13)},"args":{"correlation":${n}}}`,
    `{"ph":"f",${flow},${on(2, 51)},"bp":"e"}`,
    `{"ph":"s",${flow},${on(1, 10)}}`,
    `{"ph":"B","cat":"app",${name},${on(2, 80)},"args":{"key ${n}":0}}`,
    `{"ph":"${n % 2 ? "e" : "b"}","cat":"net","name":"fetch","id":"0x${n >> 1}",${on(1, 60)}}`,
    `{"ph":"E",${on(2, 90)}}`,
    "",
  ].join();
}

/** A collection in HotSpot's log. */
function collection(n: number): string {
  const line = (tags: string, text: string) => `[${n}.250s][info][gc${tags}] GC(${n}) ${text}\n`;
  const details = line(",phases", `  Evacuate Collection Set: ${n % 9}.5ms`) + line(",heap", "Eden regions: 24->0(24)");
  const pause = `Pause Young (Normal) (G1 Evacuation Pause) ${40 + (n % 23)}M->${9 + (n % 5)}M(256M) 1${n % 97}.125ms`;
  return (n % 2 ? "" : details) + line("", pause);
}

/** A read, a write and a wait of one thread, as strace writes them. */
function calls(n: number): string {
  const line = (step: number, call: string, duration: number) =>
    `${100 + (n % 8)} ${1_800_000_000 + n}.00${step}000 ${call} <0.000${duration}>\n`;
  return (
    line(1, `read(3, "abc"..., 4096) = ${n % 4096}`, 100 + (n % 89)) +
    line(2, `write(4, "abc"..., 512) = 512`, 100) +
    line(3, "futex(0x7f0000001000, FUTEX_WAIT_BITSET_PRIVATE, 0, NULL) = 0", 900)
  );
}

/** Each has just enough records for the loops that read and sum them to count as hot. */
const FAMILIES = {
  spans: { record: task, count: 12_000, head: "[", tail: "{}]" },
  collections: { record: collection, count: 48_000, head: "", tail: "" },
  calls: { record: calls, count: 20_000, head: "", tail: "" },
};

export type Family = keyof typeof FAMILIES;

export function warmUpTrace(family: Family): NamedFile {
  const { record, count, head, tail } = FAMILIES[family];
  // Each part becomes a blob at once, so the text is never held whole.
  const part = (_: unknown, index: number) =>
    new Blob([Array.from({ length: count / PARTS }, (_, n) => record((index * count) / PARTS + n)).join("")]);
  return { name: "warm-up", blob: new Blob([head, ...Array.from({ length: PARTS }, part), tail]) };
}
