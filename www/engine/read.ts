// Hands one file's bytes to the importers, in the worker.

import type { NamedFile } from "../files";
import { Opening } from "../wasm/tracedrop";

const CHUNK_BYTES = 4 << 20;

const PART_BYTES = 32 << 20;

/** How much more of this drop may be read ahead. */
let roomAhead = 256 << 20;

/** Held here because Chromium has collected a reader that only a running async function held, and then hung. */
let reader: ReadableStreamBYOBReader | undefined;

export async function readFile(opening: Opening, { name, blob }: NamedFile, onRead: (bytes: number) => void) {
  reader = await streamIfWorthwhile(name, blob);
  if (!reader) {
    await readAhead(blob);
    return opening.read(name, blob, onRead);
  }

  opening.begin(name, blob, onRead);
  let buffer = new ArrayBuffer(CHUNK_BYTES);
  for (;;) {
    const chunk = await reader.read(new Uint8Array(buffer)).catch(() => opening.fail());
    if (!chunk || chunk.done) break;
    if (!opening.push(chunk.value)) {
      await reader.cancel();
      break;
    }
    buffer = chunk.value.buffer;
    onRead(chunk.value.length);
  }
  opening.end();
}

/** A stream into one reused buffer is the fastest way to read, but only plain files can be pushed. */
async function streamIfWorthwhile(name: string, blob: Blob): Promise<ReadableStreamBYOBReader | undefined> {
  if (blob.size <= CHUNK_BYTES) return undefined;
  try {
    const head = new Uint8Array(await blob.slice(0, Opening.headBytes()).arrayBuffer());
    return Opening.canPush(name, head) ? blob.stream().getReader({ mode: "byob" }) : undefined;
  } catch {
    // Safari has no such reader. An unreadable file fails again when it is read, and is reported there.
    return undefined;
  }
}

/** Decoders wait for each of their reads in turn, while these run side by side. A failure shows when they read. */
async function readAhead(blob: Blob) {
  const size = blob.size > CHUNK_BYTES ? Math.min(blob.size, roomAhead) : 0;
  roomAhead -= size;
  const starts = Array.from({ length: Math.ceil(size / PART_BYTES) }, (_, part) => part * PART_BYTES);
  const read = async (start: number) =>
    Opening.hold(
      blob,
      start,
      new Uint8Array(await blob.slice(start, Math.min(start + PART_BYTES, size)).arrayBuffer()),
    );
  await Promise.allSettled(starts.map(read));
}
