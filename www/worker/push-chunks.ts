// Pushes a large file's chunks in order, while helpers read and parse the ones ahead.

import type { LoadSession } from "../wasm/tracedrop";
import type { Source } from "./sources";
import type { WorkerPool } from "./worker-pool";

const NOT_PARSED = new Uint8Array();
/** A buffer has room for its chunk's digest too. Pages that are never written cost nothing. */
const BUFFER_BYTES_A_BYTE = 2;

/** Gives `false` if the source failed. */
export async function pushAll(
  loadSession: LoadSession,
  source: Source,
  pool: WorkerPool,
  onRead: (bytes: number) => void,
): Promise<boolean> {
  const generations = Array.from({ length: source.parserCount }, () => pool.newGeneration());
  let count = 0;

  function ask(buffer: ArrayBuffer) {
    const workerIndex = count++ % source.parserCount;
    const generation = loadSession.takesParsedChunks() ? generations[workerIndex] : undefined;
    return { workerIndex, generation, answer: source.next(workerIndex, generation, buffer) };
  }

  loadSession.push(source.head, 0, NOT_PARSED);
  onRead(source.head.length);
  const turns = Array.from({ length: source.lead }, () =>
    ask(new ArrayBuffer(BUFFER_BYTES_A_BYTE * source.chunkBytes)),
  );
  for (let turn = turns.shift(); turn && loadSession.wantsMore(); turn = turns.shift()) {
    const { workerIndex, generation, answer } = turn;
    const piece = await answer;
    if (!piece) return false;
    if (piece.chunk.length === 0) break;
    const isStale = loadSession.push(piece.chunk, workerIndex, piece.parsed ?? NOT_PARSED);
    if (isStale && generations[workerIndex] === generation) generations[workerIndex] = pool.newGeneration();
    onRead(piece.size);
    turns.push(ask(piece.chunk.buffer));
  }
  return true;
}
