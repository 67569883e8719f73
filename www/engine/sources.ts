// Where a large file's chunks come from.

import { type Remote, transfer } from "comlink";
import type { NamedFile } from "../files";
import { Opening } from "../wasm/tracedrop";
import type { Bytes, Service } from "./helper";

export const CHUNK_BYTES = 2 << 20;

export interface Source {
  /** Reads into `buffer`. The chunk is empty at the end, and `size` is how much of the file it took. */
  next(buffer: ArrayBuffer): Promise<{ chunk: Bytes; size: number } | undefined>;
  close(): void;
}

/** Held here because Chromium has collected a reader that only a running async function held, and then hung. */
let reader: ReadableStreamBYOBReader;

/** A stream into reused buffers is the fastest way to read, but only plain files can be pushed. */
export async function streamed({ name, blob }: NamedFile): Promise<Source | undefined> {
  try {
    if (!Opening.canPush(name, new Uint8Array(await blob.slice(0, Opening.headBytes()).arrayBuffer())))
      return undefined;
    reader = blob.stream().getReader({ mode: "byob" });
  } catch {
    // Safari has no such reader. An unreadable file fails again when it is read, and is reported there.
    return undefined;
  }
  const next = (buffer: ArrayBuffer) =>
    reader.read(new Uint8Array(buffer), { min: buffer.byteLength }).then(
      ({ value: chunk = new Uint8Array() }) => ({ chunk, size: chunk.length }),
      () => undefined,
    );
  return { next, close: () => void reader.cancel().catch(() => {}) };
}

/** A helper inflates, and is kept two chunks ahead. */
export async function unpacked({ name, blob }: NamedFile, helper: Remote<Service>): Promise<Source | undefined> {
  if (!(await helper.open(name, blob))) return undefined;
  const ask = (buffer: ArrayBuffer) => helper.unpack(transfer(buffer, [buffer]));
  const ahead = [ask(new ArrayBuffer(CHUNK_BYTES)), ask(new ArrayBuffer(CHUNK_BYTES))];
  return {
    async next(buffer) {
      ahead.push(ask(buffer));
      return ahead.shift();
    },
    close() {},
  };
}
