// Pushes a large file's chunks in order, while helpers read and parse the ones ahead.

import type { Opening } from "../wasm/tracedrop";
import type { Crew } from "./crew";
import type { Source } from "./sources";

const NO_DIGEST = new Uint8Array();
/** A buffer has room for its chunk's digest too. Pages that are never written cost nothing. */
const BUFFER_BYTES_A_BYTE = 2;

/** Gives `false` if the source failed. */
export async function pushAll(
  opening: Opening,
  source: Source,
  crew: Crew,
  onRead: (bytes: number) => void,
): Promise<boolean> {
  const generations = Array.from({ length: source.seats }, () => crew.newGeneration());
  let count = 0;

  function ask(buffer: ArrayBuffer) {
    const seat = count++ % source.seats;
    const generation = opening.takesDigests() ? generations[seat] : undefined;
    return { seat, generation, answer: source.next(seat, generation, buffer) };
  }

  opening.push(source.head, 0, NO_DIGEST);
  onRead(source.head.length);
  const turns = Array.from({ length: source.lead }, () =>
    ask(new ArrayBuffer(BUFFER_BYTES_A_BYTE * source.chunkBytes)),
  );
  for (let turn = turns.shift(); turn && opening.wantsMore(); turn = turns.shift()) {
    const { seat, generation, answer } = turn;
    const piece = await answer;
    if (!piece) return false;
    if (piece.chunk.length === 0) break;
    const isStale = opening.push(piece.chunk, seat, piece.digest ?? NO_DIGEST);
    if (isStale && generations[seat] === generation) generations[seat] = crew.newGeneration();
    onRead(piece.size);
    turns.push(ask(piece.chunk.buffer));
  }
  return true;
}
