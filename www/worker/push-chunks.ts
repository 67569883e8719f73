// Pushes a large file's chunks in order, while helpers read and parse the chunks ahead. The engine's schedule decides
// who does what, so this file only moves bytes.

import type { LoadSession } from "../wasm/tracedrop";
import type { ChunkSource, ReadResult } from "./chunk-sources";

const NOT_PARSED = new Uint8Array();
/** A buffer also has room for its chunk's parsed form. Pages that are never written cost nothing. */
const BUFFER_BYTES_PER_CHUNK_BYTE = 2;

/** Pushes and ends a file. Returns `false`, and leaves the file open, if the source could not read it. */
export async function pushAll(
  loadSession: LoadSession,
  source: ChunkSource,
  onRead: (bytes: number) => void,
): Promise<boolean> {
  const [pending, spareBuffers]: [Promise<ReadResult | undefined>[], ArrayBuffer[]] = [[], []];
  let result: ReadResult | undefined;
  loadSession.push(source.head, NOT_PARSED);
  onRead(source.head.length);
  while (loadSession.wantsMore()) {
    for (let turn = loadSession.nextTurn(); turn; turn = loadSession.nextTurn()) {
      const buffer = spareBuffers.pop() ?? new ArrayBuffer(BUFFER_BYTES_PER_CHUNK_BYTE * source.chunkBytes);
      pending.push(source.next(turn.helper, turn.task, buffer));
      turn.free();
    }
    result = await pending.shift();
    if (!result) return false;
    if (result.chunk.length === 0) break;
    loadSession.push(result.chunk, result.parsed ?? NOT_PARSED);
    onRead(result.size);
    spareBuffers.push(result.chunk.buffer);
  }
  loadSession.end(result?.damage);
  return true;
}
