// Has the helpers read ahead in each stream of a set, while the owner decodes. The engine reads by itself whatever has
// not arrived, so nothing here can change a result.

import { type Remote, transfer } from "comlink";
import type { HelperService } from "./helper-worker";
import type { Bytes } from "./strided-reader";

/** Each open stream takes a pipe of the browser's, beside its buffers. */
const MAX_STREAMS = 128;
const MAX_PART_BYTES = 1 << 20;
const ALL_BUFFERS_BYTES = 48 << 20;
/** The engine needs at most the first two of these parts for its next step. */
const PARTS_PER_STREAM = 4;
/** The engine goes back to the start of an event that the end of its last read has cut. */
const KEPT_BYTES = 4 << 10;

interface Part {
  offset: number;
  arrival: Promise<unknown>;
  /** It is empty if the helper could not read it. */
  bytes?: Bytes;
}

class Stream {
  /** Where the engine has read last. */
  private position: number;
  private nextOffset: number;
  private readonly parts: Part[] = [];
  private readonly spareBuffers: ArrayBuffer[] = [];
  private partBytes = 0;

  constructor(
    private readonly id: number,
    private readonly helper: Remote<HelperService>,
    private readonly blob: Blob,
    private readonly start: number,
    private readonly end: number,
  ) {
    [this.position, this.nextOffset] = [start, start];
  }

  holds = (blob: Blob, offset: number) => blob === this.blob && this.start <= offset && offset < this.end;

  bytesFrom(offset: number): Bytes | undefined {
    this.position = offset;
    const part = this.parts.find((it) => it.offset <= offset && offset < it.offset + (it.bytes?.length ?? 0));
    return part?.bytes?.subarray(offset - part.offset);
  }

  /** Asks for more parts, and gives the arrival of a part that the next step may need, if one is missing. */
  advance(partBytes: number): Promise<unknown> | undefined {
    if (this.partBytes === 0) {
      this.partBytes = partBytes;
      void this.helper.openStream(this.id, this.blob.slice(this.start, this.end), partBytes);
    }
    for (let [first] = this.parts; first?.bytes; [first] = this.parts) {
      if (first.offset + this.partBytes + KEPT_BYTES > this.position) break;
      if (first.bytes.length > 0) this.spareBuffers.push(first.bytes.buffer);
      this.parts.shift();
    }
    while (this.parts.length < PARTS_PER_STREAM && this.nextOffset < this.end) this.askForPart();
    return this.parts.find((it) => !it.bytes && it.offset < this.position + this.partBytes)?.arrival;
  }

  private askForPart() {
    const buffer = this.spareBuffers.pop() ?? new ArrayBuffer(this.partBytes);
    const arrival = this.helper.readStream(this.id, transfer(buffer, [buffer])).then((bytes) => {
      part.bytes = bytes;
    });
    const part: Part = { offset: this.nextOffset, arrival };
    this.parts.push(part);
    this.nextOffset += this.partBytes;
  }
}

export class Prefetcher {
  private readonly streams: Stream[] = [];

  constructor(private readonly helpers: Remote<HelperService>[]) {}

  /** The engine calls this for each long stream before it reads that stream. */
  willRead(blob: Blob, start: number, end: number) {
    const id = this.streams.length;
    const helper = this.helpers[id % this.helpers.length];
    if (helper && id < MAX_STREAMS) this.streams.push(new Stream(id, helper, blob, start, end));
  }

  /** The engine calls this for each read. It gives the bytes from the offset on that have arrived, if any have. */
  bytesFrom(blob: Blob, offset: number): Bytes | undefined {
    return this.streams.find((stream) => stream.holds(blob, offset))?.bytesFrom(offset);
  }

  /** Settles once the bytes for the engine's next step have arrived. */
  async catchUp() {
    const partBytes = Math.min(MAX_PART_BYTES, Math.floor(ALL_BUFFERS_BYTES / PARTS_PER_STREAM / this.streams.length));
    const missing = () => this.streams.flatMap((stream) => stream.advance(partBytes) ?? []);
    for (let arrivals = missing(); arrivals.length > 0; arrivals = missing()) await Promise.all(arrivals);
  }
}
