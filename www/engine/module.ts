import { bytesOf } from "../data-url";
import init from "../wasm/tracedrop";
import inlined from "../wasm/tracedrop_bg.wasm?url&inline";

/** Compiled once for all workers. Once it resolves, the main thread can draw charts. */
export const compiled: Promise<WebAssembly.Module> = (async () => {
  const module = await WebAssembly.compile(bytesOf(inlined));
  await init({ module_or_path: module });
  return module;
})();
