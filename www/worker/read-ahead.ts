import { LoadSession } from "../wasm/tracedrop";

const PART_BYTES = 16 << 20;

/** How much more this worker may read ahead. */
let remainingBytes = 256 << 20;

/** Decoders wait for each of their reads in turn, while these run side by side. A failure shows when they read. */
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
