// A worker that parses and unpacks for the one which owns the trace.

import { expose, transfer } from "comlink";
import { Helper, initSync, type Query } from "../wasm/tracedrop";

export type Bytes = Uint8Array<ArrayBuffer>;

let helper: Helper;
let readBytes = 0;

const service = {
  start(module: WebAssembly.Module) {
    initSync({ module });
  },

  prepare(query: Query) {
    helper = new Helper(query);
  },

  /** The chunk goes back too, since its owner may need its bytes and will use its buffer again. */
  digest(generation: number, chunk: Bytes, offset: number) {
    const digest = helper.digest(generation, chunk, offset);
    return transfer({ chunk, digest }, [chunk.buffer, digest.buffer]);
  },

  async digestSmall(generation: number, name: string, blob: Blob) {
    const bytes = await blob.arrayBuffer().catch(() => undefined);
    const content = bytes && Helper.unpackSmall(name, new Uint8Array(bytes));
    return content && service.digest(generation, content as Bytes, 0);
  },

  open: (name: string, blob: Blob) =>
    helper.open(name, blob, (bytes) => {
      readBytes += bytes;
    }),

  /** Nothing, if the data is damaged. `size` is how much of the file was read for it. */
  unpack(buffer: ArrayBuffer) {
    const [count, size] = [helper.unpack(new Uint8Array(buffer)), readBytes];
    readBytes = 0;
    return count === undefined ? undefined : transfer({ chunk: new Uint8Array(buffer, 0, count), size }, [buffer]);
  },
};

export type Service = typeof service;

expose(service);
