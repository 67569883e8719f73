// A helper reads, unpacks and parses for the worker that owns the trace.

import { expose, transfer } from "comlink";
import { Helper, initSync, type Query } from "../wasm/tracedrop";
import { type ChannelEnd, endpointOf } from "./channel";
import type { ReadResult, Task } from "./chunk-sources";
import { type Bytes, type Stride, StridedReader } from "./strided-reader";

/** The owner reads the rest of a batch itself once this much has been unpacked, so that few bytes wait for it. */
const MAX_UNPACKED_BATCH_BYTES = 64 << 20;

let helper: Helper;
let stridedReader: StridedReader | undefined;
const streamReaders = new Map<number, StridedReader>();
let readBytes = 0;

/** Parses a chunk. The result goes into the rest of the chunk's buffer if it fits, because fresh memory is slow. */
function withParsed(task: number, chunk: Bytes, offset: number) {
  const room = new Uint8Array(chunk.buffer, chunk.length);
  return { chunk, parsed: helper.parse(task, chunk, offset, room) };
}

/** The chunk goes back too, because the owner may need its bytes and reuses its buffer. */
function buffersOf(result: Omit<ReadResult, "size"> | undefined) {
  return result ? [...new Set([result.chunk.buffer, (result.parsed ?? result.chunk).buffer])] : [];
}

const transferred = <T extends Omit<ReadResult, "size">>(result: T): T => transfer(result, buffersOf(result));

const service = {
  start(module: WebAssembly.Module, end: ChannelEnd) {
    initSync({ module });
    expose(service, endpointOf(end));
  },

  close: () => self.close(),

  prepare(query: Query) {
    helper = new Helper(query);
  },

  parse: (task: number, chunk: Bytes, offset: number) => transferred(withParsed(task, chunk, offset)),

  /**
   * Unpacks and parses small files that lie end to end in `blob`, since each read costs a millisecond whatever its size.
   * A file that cannot be pushed gives nothing, and so do all files if one of them cannot be read.
   */
  async parseSmall(files: { name: string; size: number }[], blob: Blob) {
    const bytes = await blob.arrayBuffer().catch(() => undefined);
    let [end, unpackedBytes] = [0, 0];
    const results = files.map(({ name, size }) => {
      end += size;
      if (bytes?.byteLength !== blob.size || unpackedBytes >= MAX_UNPACKED_BATCH_BYTES) return undefined;
      const content = Helper.unpackSmall(name, new Uint8Array(bytes, end - size, size));
      unpackedBytes += content?.length ?? 0;
      return content && withParsed(Helper.smallFileTask(), content as Bytes, 0);
    });
    return transfer(results, results.flatMap(buffersOf));
  },

  openPlain(blob: Blob, stride: Stride) {
    stridedReader?.close();
    stridedReader = new StridedReader(blob, stride);
  },

  async readPlain(task: Task, buffer: ArrayBuffer): Promise<ReadResult | undefined> {
    const read = await stridedReader?.next(buffer).catch(() => undefined);
    if (!read) return undefined;
    const { chunk, offset } = read;
    return transferred({ size: chunk.length, ...(task === undefined ? { chunk } : withParsed(task, chunk, offset)) });
  },

  openStream(id: number, blob: Blob, width: number) {
    streamReaders.get(id)?.close();
    streamReaders.set(id, new StridedReader(blob, { first: 0, width, pitch: width }));
  },

  /** The next part of a stream. It is empty if the stream cannot be read this way. */
  async readStream(id: number, buffer: ArrayBuffer): Promise<Bytes> {
    const reader = streamReaders.get(id);
    const chunk = (await reader?.next(buffer).catch(() => undefined))?.chunk ?? new Uint8Array();
    return transfer(chunk, [chunk.buffer]);
  },

  openPacked: (name: string, blob: Blob) =>
    helper.open(name, blob, (bytes) => {
      readBytes += bytes;
    }),

  /** Unpacks the next chunk. Returns nothing if the file cannot be read. */
  unpack(buffer: ArrayBuffer, width: number): ReadResult | undefined {
    const [count, size] = [helper.unpack(new Uint8Array(buffer), width), readBytes];
    readBytes = 0;
    if (count === undefined) return undefined;
    return transferred({ chunk: new Uint8Array(buffer, 0, count), size, damage: helper.damage });
  },
};

export type HelperService = typeof service;

expose(service);
