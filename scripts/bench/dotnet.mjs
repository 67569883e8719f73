// Server GC on eight heaps, one collection after another, in both of .NET's containers.

import { readFileSync } from "node:fs";
import { writeRepeated } from "./repeat.mjs";
import { varint } from "./varint.mjs";

const HEAPS = 8;
const STAGES = [2, 3, 28, 4, 7, 8, 4, 9, 10, 11, 15, 16, 13, 1];
const PERIOD = 20_000;
const [JOIN, SWITCH] = [203, 0];

/** @typedef {{ time: number, thread: number, id: number, words: number[] }} Event */

/** @type {Event[]} One collection. Each heap's thread loses its CPU once in each stage. */
const COLLECTION = [
  { time: 1, thread: 9, id: 9, words: [1, 0, 0] },
  { time: 2, thread: 9, id: 1, words: [0, 0, 0, 0, 0] },
  ...STAGES.flatMap((stage, index) =>
    Array.from({ length: HEAPS }, (_, heap) => {
      const [thread, start, isLast] = [100 + heap, 10 + index * 1000, heap === index % HEAPS];
      const join = (/** @type {[number, number, number]} */ ...[time, end, type]) => ({
        time: start + time,
        thread,
        id: JOIN,
        words: [heap, end, type, stage << 16, 0],
      });
      const away = [
        { time: start + 10, thread, id: SWITCH, words: [2204, thread, 0, 0, 0, 0] },
        { time: start + 20, thread, id: SWITCH, words: [thread, 2204, 0, 0, 0, 0] },
      ];
      return isLast
        ? [...away, join(900, 0, 0), join(950, 0, 2), join(990, 1, 2)]
        : [...away, join(100 + heap * 90, 0, 1), join(991 + heap, 1, 1)];
    }).flat(),
  ),
  { time: 15_000, thread: 9, id: 2, words: [0, 0, 0] },
  { time: 15_001, thread: 9, id: 3, words: [0] },
];

const u32 = (/** @type {number[]} */ ...words) => Buffer.from(Uint32Array.from(words).buffer);

const payload = (/** @type {Event} */ { id, words }, /** @type {number} */ copy) =>
  u32(...(id === 1 || id === 2 ? words.with(0, copy + 1) : words));

/** @type {import("./repeat.mjs").Writer} */
function writeEtl(path, megabytes) {
  const fixture = readFileSync("tests/fixtures/two-heaps.etl");
  const [head, zero] = [fixture.subarray(0, fixture.readUInt32LE(0)), fixture.readBigUInt64LE(88)];
  const provider = Buffer.from("230d3ce1bccc124e931bd9cc2eee27e4", "hex");
  const records = COLLECTION.map((event) => {
    const header =
      event.id === SWITCH
        ? u32(0xc0110002, 0x05240028, 0, 0)
        : Buffer.concat([u32(0xc0130068, 0, event.thread, 1100, 0, 0), provider, u32(event.id)], 80);
    return Buffer.concat([header, payload(event, 0)], header.length + 24);
  });
  const buffer = Buffer.concat([Buffer.alloc(72), ...records]);
  for (const at of [0, 48]) buffer.writeUInt32LE(buffer.length, at);
  const shifted = (/** @type {number} */ copy) => {
    let at = 72;
    for (const [index, { id, time }] of COLLECTION.entries()) {
      buffer.writeBigUInt64LE(zero + BigInt(copy * PERIOD + time), at + (id === SWITCH ? 8 : 16));
      if (id === 1 || id === 2) buffer.writeUInt32LE(copy + 1, at + 80);
      at += records[index]?.length ?? 0;
    }
    return buffer;
  };
  return writeRepeated(path, megabytes, shifted, { head });
}

/** Version 6, with compressed headers. @type {import("./repeat.mjs").Writer} */
function writeNettrace(path, megabytes) {
  const block = (/** @type {number} */ kind, /** @type {Buffer} */ body) =>
    Buffer.concat([u32(kind * 2 ** 24 + body.length), body]);
  const provider = Buffer.from("Microsoft-Windows-DotNETRuntime");
  const types = [1, 2, 3, 9, JOIN].map((id) => [
    ...varint(id),
    provider.length,
    ...provider,
    ...varint(id),
    0,
    0,
    0,
    0,
    0,
  ]);
  const head = Buffer.concat([
    Buffer.from("Nettrace"),
    u32(0, 6, 0),
    block(1, u32(0, 0, 0, 0, 0, 0, 10_000_000, 0, 8, 0)),
    block(3, Buffer.from([0, 0, ...types.flatMap((row) => [row.length, 0, ...row])])),
  ]);
  const events = COLLECTION.filter(({ id }) => id !== SWITCH).toSorted((a, b) => a.time - b.time);
  const record = (
    /** @type {Event} */ event,
    /** @type {number} */ step,
    /** @type {number} */ copy,
    sequence = [0],
  ) => {
    const bytes = payload(event, copy).subarray(0, 18);
    const numbering = event.id === JOIN ? [] : [...sequence, 0, 0];
    return Buffer.from([
      event.id === JOIN ? 133 : 135,
      ...varint(event.id),
      ...numbering,
      event.thread,
      ...varint(step),
      bytes.length,
      ...bytes,
    ]);
  };
  const nth = (/** @type {number} */ index) => /** @type {Event} */ (events[index]);
  const after = (/** @type {number} */ index, /** @type {number} */ copy) =>
    record(nth(index), nth(index).time - nth(index - 1).time, copy);
  const joins = Buffer.concat(events.slice(2, -2).map((_, index) => after(index + 2, 0)));
  const shifted = (/** @type {number} */ copy) => {
    const first = record(nth(0), copy * PERIOD + 1, copy, varint(copy * events.length));
    return block(
      2,
      Buffer.concat([
        u32(0x10014, 0, 0, 0, 0),
        first,
        after(1, copy),
        joins,
        after(events.length - 2, copy),
        after(events.length - 1, copy),
      ]),
    );
  };
  return writeRepeated(path, megabytes, shifted, { head, tail: u32(0) });
}

export const DOTNET_WRITERS = { etl: writeEtl, nettrace: writeNettrace };
