import { XzReadableStream } from "xz-decompress";
import init from "../wasm/tracedrop";
import inlined from "../wasm/tracedrop_bg.wasm.xz?url&inline";
import { decodeDataUrl } from "./data-url";

const SLICE_BYTES = 128 * 1024;

/** Streams one slice per task. Unpacking the module in a single task would block the page for 0.2 s. */
function inSlices(blob: Blob): ReadableStream<Uint8Array> {
  let offset = 0;
  const pull = async (stream: ReadableStreamDefaultController<Uint8Array>) => {
    stream.enqueue(new Uint8Array(await blob.slice(offset, offset + SLICE_BYTES).arrayBuffer()));
    offset += SLICE_BYTES;
    if (offset >= blob.size) stream.close();
  };
  return new ReadableStream({ pull });
}

/**
 * The module, compiled once for all workers. It is inlined so that the page is one file: the hosted page and the page
 * on disk are the same code, no version is half cached, and the security policy can forbid every connection.
 */
export const compiled: Promise<WebAssembly.Module> = (async () => {
  const unpacked = new Response(new XzReadableStream(inSlices(new Blob([decodeDataUrl(inlined)]))));
  const module = await WebAssembly.compile(await unpacked.arrayBuffer());
  await init({ module_or_path: module });
  return module;
})();
