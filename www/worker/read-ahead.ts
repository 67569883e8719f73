import { LoadSession } from "../wasm/tracedrop";

const PART_BYTES = 16 << 20;

/** How many more bytes this worker may read ahead. */
let remainingBytes = 256 << 20;

/**
 * Reads the start of a file in parallel, because a decoder waits for each of its reads. The decoder reports failures.
 */
export async function readAhead(blob: Blob) {
  const size = Math.min(blob.size, remainingBytes);
  remainingBytes -= size;
  const starts = Array.from({ length: Math.ceil(size / PART_BYTES) }, (_, part) => part * PART_BYTES);
  const read = async (start: number) =>
    LoadSession.hold(
      blob,
      start,
      new Uint8Array(await blob.slice(start, Math.min(start + PART_BYTES, size)).arrayBuffer()),
    );
  await Promise.allSettled(starts.map(read));
}
