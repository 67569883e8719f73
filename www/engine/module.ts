import { XzReadableStream } from "xz-decompress";
import { bytesOf } from "../data-url";
import init from "../wasm/tracedrop";
import inlined from "../wasm/tracedrop_bg.wasm.xz?url&inline";

/** Compiled once for all workers. Once it resolves, the main thread can draw charts. */
export const compiled: Promise<WebAssembly.Module> = (async () => {
  const unpacked = new Response(new XzReadableStream(new Blob([bytesOf(inlined)]).stream()));
  const module = await WebAssembly.compile(await unpacked.arrayBuffer());
  await init({ module_or_path: module });
  return module;
})();
