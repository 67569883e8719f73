// A synthetic protobuf trace.

import { writeRepeated } from "./repeat.mjs";
import { varint } from "./varint.mjs";

export const PROTOBUF_MEGABYTES = 100;
const [THREADS, NAMES, TASKS] = [8, 200, 500];

const number = (/** @type {number} */ field, /** @type {number} */ value) => [...varint(field * 8), ...varint(value)];

/** @type {(field: number, ...parts: (number[] | string)[]) => number[]} */
function message(field, ...parts) {
  const content = parts.flatMap((part) => [...Buffer.from(/** @type {string} */ (part))]);
  return [...varint(field * 8 + 2), ...varint(content.length), ...content];
}

/** As Chromium starts a thread's sequence: its track, its names, and a clock that counts in steps of microseconds. */
function opening(/** @type {number} */ thread) {
  const sequence = number(10, thread);
  const names = Array.from({ length: NAMES }, (_, n) => message(2, number(1, n + 1), message(2, `Task::Step${n}`)));
  const clocks = message(
    6,
    message(1, number(1, 6), number(2, 1e9)),
    message(1, number(1, 64), number(2, 1e6), number(3, 1), number(4, 1000)),
  );
  const interned = message(
    12,
    message(1, number(1, 1), message(2, "toplevel")),
    message(3, number(1, 1), message(2, "id")),
    ...names,
  );
  return [
    ...message(1, sequence, number(13, 1), message(59, number(58, 64), message(11, number(11, thread))), clocks),
    ...message(1, sequence, message(60, number(1, thread), message(4, number(1, 1), number(2, thread)))),
    ...message(1, sequence, number(13, 2), interned),
  ];
}

/** Tasks of 9 µs, each with an argument and a child of 3 µs. */
function tasks(/** @type {number} */ thread) {
  const event = (/** @type {number[][]} */ ...parts) =>
    message(1, number(8, 3), number(10, thread), number(13, 2), message(11, ...parts));
  const begin = (/** @type {number} */ name, /** @type {number[]} */ more) =>
    event(number(9, 1), number(3, 1), number(10, (name % NAMES) + 1), more);
  const task = (/** @type {unknown} */ _, /** @type {number} */ n) =>
    [
      begin(n, message(4, number(1, 1), number(3, n))),
      begin(n * 7, []),
      event(number(9, 2)),
      event(number(9, 2)),
    ].flat();
  return Array.from({ length: TASKS }, task).flat();
}

/** @type {import("./repeat.mjs").Writer} */
export function writeProtobuf(path, megabytes) {
  const threads = Array.from({ length: THREADS }, (_, n) => n + 1);
  const [head, piece] = [Buffer.from(threads.flatMap(opening)), Buffer.from(threads.flatMap(tasks))];
  return 2 * THREADS * TASKS * writeRepeated(path, megabytes, () => piece, { head });
}
