// The helpers of the worker that owns the trace.

import { type Remote, wrap } from "comlink";
import type { HelperService } from "./helper-worker";

export class WorkerPool {
  private generations = 0;
  readonly helpers: Remote<HelperService>[];

  constructor(ports: MessagePort[]) {
    this.helpers = ports.map((port) => wrap<HelperService>(port));
  }

  /** A number that tells a helper to forget the names that it has met. */
  newGeneration(): number {
    return ++this.generations;
  }

  /** Ends the helpers, which frees their memory. */
  terminate() {
    for (const helper of this.helpers.splice(0)) void helper.close();
  }
}
