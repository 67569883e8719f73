import { LoadSession } from "../wasm/tracedrop";
import { StridedReader } from "./strided-reader";

const PART_BYTES = 4 << 20;

/** How many more bytes this worker may read ahead. */
let remainingBytes = 256 << 20;
let reader: StridedReader;

/** Reads the start of a file as a stream, because a decoder waits for each of its reads. The decoder reports failures. */
export async function readAhead(blob: Blob) {
  reader = new StridedReader(blob, { first: 0, width: PART_BYTES, pitch: PART_BYTES });
  for (let buffer = new ArrayBuffer(PART_BYTES); remainingBytes > 0; ) {
    const part = await reader.next(buffer).catch(() => undefined);
    if (!part?.chunk.length) break;
    // Only a copy can be freed as soon as it has been used, because the browser keeps a hold on its own buffers.
    LoadSession.hold(blob, part.offset, part.chunk.slice());
    remainingBytes -= part.chunk.length;
    buffer = part.chunk.buffer;
  }
  reader.close();
}
