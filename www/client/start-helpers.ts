// The page starts the helpers, because Firefox sometimes hangs for good in a worker that starts several workers.

import { createEndpoint, wrap } from "comlink";
import type { HelperService } from "../worker/helper-worker";
import HelperWorker from "../worker/helper-worker?worker&inline";

/** There is one helper per core. The owner applies their results, and keeps up with about this many helpers. */
const MAX_HELPERS = 7;

export const newHelpers = (): Worker[] =>
  Array.from({ length: Math.min(navigator.hardwareConcurrency, MAX_HELPERS) || 1 }, () => new HelperWorker());

/** A port to the helper, for the worker that owns the trace. A helper that fails to start gives no port. */
export async function startHelper(worker: Worker, compiled: Promise<WebAssembly.Module>, signal: AbortSignal) {
  const helper = wrap<HelperService>(worker);
  const started = compiled.then((module) => helper.start(module)).then(() => helper[createEndpoint]());
  const failed = new Promise<undefined>((resolve) =>
    worker.addEventListener("error", () => resolve(undefined), { signal }),
  );
  return Promise.race([started.catch(() => undefined), failed]);
}
