// The page starts the helpers, because Firefox sometimes hangs for good in a worker that starts several workers.

import { transfer, wrap } from "comlink";
import { type ChannelEnd, portsOf } from "../worker/channel";
import type { HelperService } from "../worker/helper-worker";
import HelperWorker from "../worker/helper-worker?worker&inline";

/** There is one helper per core. The owner applies their results, and keeps up with about this many helpers. */
const MAX_HELPERS = 7;

export const newHelpers = (): Worker[] =>
  Array.from({ length: Math.min(navigator.hardwareConcurrency, MAX_HELPERS) || 1 }, () => new HelperWorker());

/** Gives whether the helper has started. */
export function startHelper(
  worker: Worker,
  end: ChannelEnd,
  compiled: Promise<WebAssembly.Module>,
  signal: AbortSignal,
): Promise<boolean> {
  const started = compiled.then((module) => wrap<HelperService>(worker).start(module, transfer(end, portsOf([end]))));
  const failed = new Promise<boolean>((resolve) => worker.addEventListener("error", () => resolve(false), { signal }));
  return Promise.race([started.then(() => true), failed]).catch(() => false);
}
