import { expect, test } from "@playwright/test";
import { Prefetcher } from "../www/worker/prefetcher.ts";
import { StridedReader } from "../www/worker/strided-reader.ts";

const MIB = 1 << 20;
const bytes = new Uint8Array(Uint32Array.from({ length: 4 * MIB }, (_, index) => index).buffer);
const blob = new Blob([bytes]);

/** A helper in this thread. After `goodReads` reads it gives nothing, as one does whose file has changed. */
function helperThatReads(goodReads = Infinity) {
  const readers = new Map();
  return {
    buffers: 0,
    openStream: (id, part, width) => readers.set(id, new StridedReader(part, { first: 0, width, pitch: width })),
    async readStream(id, buffer) {
      this.buffers += Number(new Uint32Array(buffer)[1] === 0);
      return goodReads-- > 0 ? (await readers.get(id).next(buffer)).chunk : new Uint8Array();
    },
  };
}

/** Whether the prefetcher has the byte at this offset. Fails if the bytes that it gives are not the file's. */
function has(prefetcher, offset) {
  const found = prefetcher.bytesFrom(blob, offset);
  if (found) expect(Buffer.compare(found, bytes.subarray(offset, offset + found.length))).toBe(0);
  return found?.length > 0;
}

test("streams that are read in turns always have their next bytes, in a few buffers", async () => {
  const helper = helperThatReads();
  const prefetcher = new Prefetcher([helper]);
  const [starts, length] = [[512, 8 * MIB], 7 * MIB + 100];
  for (const start of starts) prefetcher.willRead(blob, start, start + length);
  for (let offset = 0; offset < length; offset += 300_001) {
    await prefetcher.catchUp();
    for (const start of starts) expect(has(prefetcher, start + offset)).toBe(true);
  }
  expect(helper.buffers).toBe(8);
  expect([0, 512 + length].map((offset) => has(prefetcher, offset))).toEqual([false, false]);
  expect(prefetcher.bytesFrom(new Blob([bytes]), 512 + length - 1)).toBeUndefined();
});

test("the prefetcher follows a reader that skips far ahead", async () => {
  const prefetcher = new Prefetcher([helperThatReads()]);
  prefetcher.willRead(blob, 0, blob.size);
  await prefetcher.catchUp();
  expect(has(prefetcher, 13 * MIB)).toBe(false);
  await prefetcher.catchUp();
  expect([13 * MIB - 100, 13 * MIB + 100].map((offset) => has(prefetcher, offset))).toEqual([true, true]);
});

test("the bytes that a helper cannot read are left to the engine", async () => {
  const prefetcher = new Prefetcher([helperThatReads(2)]);
  prefetcher.willRead(blob, 0, blob.size);
  const found = [];
  for (let offset = 1; offset < blob.size; offset += MIB) {
    await prefetcher.catchUp();
    found.push(has(prefetcher, offset));
  }
  expect(found).toEqual([true, true, ...Array(14).fill(false)]);
});
