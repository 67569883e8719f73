// Reads every nth chunk of a file. Opening a stream costs as much as reading a few chunks, so chunks share a stream.

export type Bytes = Uint8Array<ArrayBuffer>;

const CHUNKS_PER_STREAM = 128;

/** The chunks of `width` bytes at `first`, and at every `pitch` bytes from there on. */
export interface Stride {
  first: number;
  width: number;
  pitch: number;
}

/** Keep a reader in a module's variable. Chromium can collect a reader that only an async function holds, and hang. */
export class StridedReader {
  private reader: ReadableStreamBYOBReader | undefined;
  private count = 0;
  private latest: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly blob: Blob,
    private readonly stride: Stride,
  ) {}

  /** The chunk is empty past the end. Rejects if the file has changed, and in Safari, which has no such reader. */
  next(buffer: ArrayBuffer): Promise<{ chunk: Bytes; offset: number }> {
    const chunkIndex = this.count++;
    const read = this.latest.then(() => this.read(chunkIndex, buffer));
    this.latest = read;
    return read;
  }

  close() {
    this.reader?.cancel().catch(() => {});
  }

  private async read(chunkIndex: number, buffer: ArrayBuffer) {
    const offset = this.startOf(chunkIndex);
    const length = Math.min(this.stride.width, this.blob.size - offset);
    let chunk = new Uint8Array(buffer, 0, 0);
    while (chunk.length < length) {
      if (!this.reader || (chunkIndex % CHUNKS_PER_STREAM === 0 && chunk.length === 0))
        this.reader = this.open(chunkIndex);
      const [filled, rest] = [chunk.length, length - chunk.length];
      const { value } = await this.reader.read(new Uint8Array(chunk.buffer, filled, rest), { min: rest });
      if (!value?.length) throw new Error("The file has shrunk.");
      chunk = new Uint8Array(value.buffer, 0, filled + value.length);
    }
    return { chunk, offset };
  }

  private open(firstChunkIndex: number) {
    const { width, pitch } = this.stride;
    // Each slice costs the browser about a millisecond, so chunks without gaps between them share one slice.
    const [count, length] = width === pitch ? [1, CHUNKS_PER_STREAM * width] : [CHUNKS_PER_STREAM, width];
    const starts = Array.from({ length: count }, (_, index) => this.startOf(firstChunkIndex + index));
    const parts = starts.filter((at) => at < this.blob.size).map((at) => this.blob.slice(at, at + length));
    return new Blob(parts).stream().getReader({ mode: "byob" });
  }

  private startOf(chunkIndex: number) {
    return this.stride.first + chunkIndex * this.stride.pitch;
  }
}
