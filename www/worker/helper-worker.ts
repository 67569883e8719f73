// A helper reads, unpacks and parses for the worker that owns the trace.

import { expose, transfer } from "comlink";
import { Helper, initSync, type Query } from "../wasm/tracedrop";
import type { ReadResult } from "./chunk-sources";
import { type Bytes, type Stride, StridedReader } from "./strided-reader";

let helper: Helper;
let stridedReader: StridedReader | undefined;
let readBytes = 0;

/** Parses a chunk. The result goes into the rest of the chunk's buffer if it fits, because fresh memory is slow. */
function withParsed(generation: number, chunk: Bytes, offset: number) {
  return { chunk, parsed: helper.parse(generation, chunk, offset, new Uint8Array(chunk.buffer, chunk.length)) };
}

/** Transfers the chunk back too, because the owner may need its bytes and reuses its buffer. */
function transferred<T extends Omit<ReadResult, "size">>(result: T): T {
  return transfer(result, [...new Set([result.chunk.buffer, (result.parsed ?? result.chunk).buffer])]);
}

const service = {
  start(module: WebAssembly.Module) {
    initSync({ module });
  },

  close: () => self.close(),

  prepare(query: Query) {
    helper = new Helper(query);
  },

  parse: (generation: number, chunk: Bytes, offset: number) => transferred(withParsed(generation, chunk, offset)),

  async parseSmall(generation: number, name: string, blob: Blob) {
    const bytes = await blob.arrayBuffer().catch(() => undefined);
    const content = bytes && Helper.unpackSmall(name, new Uint8Array(bytes));
    return content && service.parse(generation, content as Bytes, 0);
  },

  openPlain(blob: Blob, stride: Stride) {
    stridedReader?.close();
    stridedReader = new StridedReader(blob, stride);
  },

  async readPlain(generation: number | undefined, buffer: ArrayBuffer): Promise<ReadResult | undefined> {
    const read = await stridedReader?.next(buffer).catch(() => undefined);
    if (!read) return undefined;
    const { chunk, offset } = read;
    return transferred({ size: chunk.length, ...(generation ? withParsed(generation, chunk, offset) : { chunk }) });
  },

  openPacked: (name: string, blob: Blob) =>
    helper.open(name, blob, (bytes) => {
      readBytes += bytes;
    }),

  /** Unpacks the next chunk. Returns nothing if the data is damaged. */
  unpack(buffer: ArrayBuffer, width: number): ReadResult | undefined {
    const [count, size] = [helper.unpack(new Uint8Array(buffer, 0, width)), readBytes];
    readBytes = 0;
    return count === undefined ? undefined : transferred({ chunk: new Uint8Array(buffer, 0, count), size });
  },
};

export type HelperService = typeof service;

expose(service);
