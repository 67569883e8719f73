import { XzReadableStream } from "xz-decompress";
import init from "../wasm/tracedrop";
import inlined from "../wasm/tracedrop_bg.wasm.xz?url&inline";
import { decodeDataUrl } from "./data-url";

const SLICE_BYTES = 128 * 1024;

/** Each slice arrives in a task of its own. Unpacking them in one would hold up the page for a fifth of a second. */
function inSlices(blob: Blob): ReadableStream<Uint8Array> {
  let offset = 0;
  const pull = async (stream: ReadableStreamDefaultController<Uint8Array>) => {
    stream.enqueue(new Uint8Array(await blob.slice(offset, offset + SLICE_BYTES).arrayBuffer()));
    offset += SLICE_BYTES;
    if (offset >= blob.size) stream.close();
  };
  return new ReadableStream({ pull });
}

/** Compiled once for all workers. Once it resolves, the main thread can draw charts. */
export const compiled: Promise<WebAssembly.Module> = (async () => {
  const unpacked = new Response(new XzReadableStream(inSlices(new Blob([decodeDataUrl(inlined)]))));
  const module = await WebAssembly.compile(await unpacked.arrayBuffer());
  await init({ module_or_path: module });
  return module;
})();
