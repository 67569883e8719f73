// Pushes a large file's chunks in order, while helpers read and parse the chunks ahead. A helper guesses where its
// chunk's first event starts. After a wrong guess the importer parses the bytes itself, so helpers change no result.

import type { LoadSession } from "../wasm/tracedrop";
import type { ChunkSource } from "./chunk-sources";
import type { WorkerPool } from "./worker-pool";

const NOT_PARSED = new Uint8Array();
/** A buffer also has room for its chunk's parsed form. Pages that are never written cost nothing. */
const BUFFER_BYTES_PER_CHUNK_BYTE = 2;

/** Returns `false` if the source failed. */
export async function pushAll(
  loadSession: LoadSession,
  source: ChunkSource,
  pool: WorkerPool,
  onRead: (bytes: number) => void,
): Promise<boolean> {
  const generations = Array.from({ length: source.parserCount }, () => pool.newGeneration());
  let count = 0;

  function requestChunk(buffer: ArrayBuffer) {
    const workerIndex = count++ % source.parserCount;
    const generation = loadSession.takesParsedChunks() ? generations[workerIndex] : undefined;
    return { workerIndex, generation, answer: source.next(workerIndex, generation, buffer) };
  }

  loadSession.push(source.head, 0, NOT_PARSED);
  onRead(source.head.length);
  const pending = Array.from({ length: source.chunksInFlight }, () =>
    requestChunk(new ArrayBuffer(BUFFER_BYTES_PER_CHUNK_BYTE * source.chunkBytes)),
  );
  for (let request = pending.shift(); request && loadSession.wantsMore(); request = pending.shift()) {
    const { workerIndex, generation, answer } = request;
    const result = await answer;
    if (!result) return false;
    if (result.chunk.length === 0) break;
    const isStale = loadSession.push(result.chunk, workerIndex, result.parsed ?? NOT_PARSED);
    if (isStale && generations[workerIndex] === generation) generations[workerIndex] = pool.newGeneration();
    onRead(result.size);
    pending.push(requestChunk(result.chunk.buffer));
  }
  return true;
}
