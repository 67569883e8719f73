// Where a large file's chunks come from.

import { type Remote, transfer } from "comlink";
import type { NamedFile } from "../client/list-files";
import { type Damage, LoadSession } from "../wasm/tracedrop";
import type { HelperService } from "./helper-worker";
import type { Bytes } from "./strided-reader";

const PLAIN_CHUNK_BYTES = 2 << 20;
const UNPACKED_CHUNK_BYTES = 2 << 20;
/** With more helpers than this, the owner parses nothing, because applying their results keeps it busy. */
const MAX_HELPERS_TO_SHARE_WITH = 2;

/** How a helper parses a chunk, as the engine numbers it. Without a task, the chunk is only read. */
export type Task = number | undefined;

export interface ReadResult {
  /** The chunk is empty at the end of the file. */
  chunk: Bytes;
  parsed?: Uint8Array;
  /** How many bytes of the file were read for the chunk. */
  size: number;
  /** Why the packed data ends after this chunk, if it is damaged. */
  damage?: Damage | undefined;
}

export interface ChunkSource {
  /** What comes before the first chunk. */
  head: Bytes;
  chunkBytes: number;
  /** Chunks go to this many parsers in turn. */
  parserCount: number;
  /** Reads into `buffer`, and does the task. Returns nothing if the file cannot be read this way. */
  next(workerIndex: number, task: Task, buffer: ArrayBuffer): Promise<ReadResult | undefined>;
}

/** Each helper reads its own share, since one stream cannot keep two cores busy. Only plain files can be pushed. */
export async function plainSource(
  { name, blob }: NamedFile,
  helpers: Remote<HelperService>[],
): Promise<ChunkSource | undefined> {
  // An unreadable file fails again when it is read, and is reported there.
  const start = await blob
    .slice(0, LoadSession.headBytes())
    .arrayBuffer()
    .catch(() => undefined);
  const head = start && new Uint8Array(start);
  if (!head || !LoadSession.canPush(name, head) || helpers.length === 0) return undefined;
  const [width, parserCount] = [PLAIN_CHUNK_BYTES, helpers.length];
  for (const [workerIndex, helper] of helpers.entries())
    void helper.openPlain(blob, { first: head.length + workerIndex * width, width, pitch: parserCount * width });
  const next: ChunkSource["next"] = async (workerIndex, task, buffer) =>
    helpers[workerIndex]?.readPlain(task, transfer(buffer, [buffer]));
  return { head, chunkBytes: width, parserCount, next };
}

/** One helper inflates the file. That helper needs a core to itself, so a second helper stays idle. */
export async function packedSource(
  { name, blob }: NamedFile,
  helpers: Remote<HelperService>[],
): Promise<ChunkSource | undefined> {
  const [inflater, , ...parsers] = helpers;
  if (!inflater || !(await inflater.openPacked(name, blob))) return undefined;
  const parserCount = parsers.length + Number(parsers.length <= MAX_HELPERS_TO_SHARE_WITH);
  let end = 0;
  const next: ChunkSource["next"] = async (workerIndex, task, buffer) => {
    const [result, parser] = [
      await inflater.unpack(transfer(buffer, [buffer]), UNPACKED_CHUNK_BYTES),
      parsers[workerIndex],
    ];
    const offset = end;
    end += result?.chunk.length ?? 0;
    if (!result || !parser || task === undefined) return result;
    return { ...result, ...(await parser.parse(task, transfer(result.chunk, [result.chunk.buffer]), offset)) };
  };
  return { head: new Uint8Array(), chunkBytes: UNPACKED_CHUNK_BYTES, parserCount, next };
}
