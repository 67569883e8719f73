// Pushes a large file's chunks in order, while helpers parse the ones ahead.

import { type Remote, transfer } from "comlink";
import type { Opening } from "../wasm/tracedrop";
import type { Crew } from "./crew";
import type { Bytes, Service } from "./helper";
import { CHUNK_BYTES, type Source } from "./sources";

const NO_DIGEST = new Uint8Array();
/** With more helpers than this, recording their digests is enough work for the owner. */
const MOST_HELPERS_TO_SHARE_WITH = 2;

interface Turn {
  helper: number;
  generation: number;
  size: number;
  answer: Promise<{ chunk: Bytes; digest: Uint8Array }>;
}

/** Gives `false` if the source failed. */
export async function pushAll(
  opening: Opening,
  source: Source,
  crew: Crew,
  helpers: Remote<Service>[],
  onRead: (bytes: number) => void,
): Promise<boolean> {
  const generations = helpers.map(() => crew.newGeneration());
  const seats = helpers.length + Number(helpers.length <= MOST_HELPERS_TO_SHARE_WITH);
  const [waiting, buffers]: [Turn[], ArrayBuffer[]] = [[], []];
  let [offset, count, hasMore] = [0, 0, true];

  function handOut(chunk: Bytes, size: number): Turn {
    const [helper, start] = [count++ % seats, offset];
    const [service, generation = 0] = [opening.takesDigests() && helpers[helper], generations[helper]];
    offset += chunk.length;
    const answer = service
      ? service.digest(generation, transfer(chunk, [chunk.buffer]), start)
      : Promise.resolve({ chunk, digest: NO_DIGEST });
    return { helper, generation, size, answer };
  }

  while (opening.wantsMore()) {
    if (hasMore) {
      const read = await source.next(buffers.pop() ?? new ArrayBuffer(CHUNK_BYTES));
      if (!read) return false;
      hasMore = read.chunk.length > 0;
      if (hasMore) waiting.push(handOut(read.chunk, read.size));
    }
    if (hasMore && helpers.length > 0 && opening.takesDigests() && waiting.length < 3 * seats) continue;
    const turn = waiting.shift();
    if (!turn) break;
    const { chunk, digest } = await turn.answer;
    const isStale = opening.push(chunk, turn.helper, digest);
    if (isStale && generations[turn.helper] === turn.generation) generations[turn.helper] = crew.newGeneration();
    buffers.push(chunk.buffer);
    onRead(turn.size);
  }
  source.close();
  return true;
}
