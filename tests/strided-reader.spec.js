import { expect, test } from "@playwright/test";
import { StridedReader } from "../www/worker/strided-reader.ts";

test("readers that take turns give a whole file in order, over several streams each", async () => {
  const bytes = Uint8Array.from({ length: 2004 }, (_, at) => at % 251);
  const [first, width] = [3, 5];
  const readers = [0, 1].map(
    (workerIndex) => new StridedReader(new Blob([bytes]), { first: first + workerIndex * width, width, pitch: 10 }),
  );
  const reads = await Promise.all(Array.from({ length: 404 }, (_, turn) => readers[turn % 2].next(new ArrayBuffer(8))));
  expect(reads.flatMap(({ chunk }) => [...chunk])).toEqual([...bytes.subarray(first)]);
  expect(reads.slice(399, 402).map(({ offset, chunk }) => [offset, chunk.length])).toEqual([
    [1998, 5],
    [2003, 1],
    [2008, 0],
  ]);
});
