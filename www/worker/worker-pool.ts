// The helpers of the worker that owns the trace.

import { type Remote, wrap } from "comlink";
import type { HelperService } from "./helper-worker";
import HelperWorker from "./helper-worker?worker&inline";

/** There is one helper per core. The owner applies their results, and keeps up with about this many helpers. */
const MAX_HELPERS = 7;

export class WorkerPool {
  private workers: Worker[] = [];
  private generations = 0;
  helpers: Remote<HelperService>[] = [];

  /** Starts the helpers, and leaves out any helper that fails to start. */
  async start(module: WebAssembly.Module, cores: number) {
    this.workers = Array.from({ length: Math.min(cores, MAX_HELPERS) || 1 }, () => new HelperWorker());
    const started = this.workers.map(async (worker) => {
      const helper = wrap<HelperService>(worker);
      await Promise.race([helper.start(module), new Promise((_, reject) => worker.addEventListener("error", reject))]);
      return helper;
    });
    this.helpers = (await Promise.allSettled(started)).flatMap((outcome) =>
      outcome.status === "fulfilled" ? [outcome.value] : [],
    );
  }

  /** A number that tells a helper to forget the names that it has met. */
  newGeneration(): number {
    return ++this.generations;
  }

  /** Ends the helpers, which frees their memory. */
  terminate() {
    for (const worker of this.workers) worker.terminate();
  }
}
