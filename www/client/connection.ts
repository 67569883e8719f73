import { type Remote, wrap } from "comlink";
import type { Engine } from "../worker/engine-worker";
import EngineWorker from "../worker/engine-worker?worker&inline";
import { compiled } from "./wasm-module";

const CRASHED =
  "tracedrop stopped while working on this trace, most likely because the tab ran out of memory; " +
  "the tracedrop command has no such limit.";

/** The page's end of one worker. */
export class Connection {
  private readonly worker = new EngineWorker();
  private readonly engine = wrap<Engine>(this.worker);
  private readonly closing = new AbortController();
  private readonly died = new Promise<never>((_, reject) => {
    // A helper's error comes up through its owner.
    const onError = (event: Event) => {
      event.preventDefault();
      reject(new Error(CRASHED));
    };
    this.worker.addEventListener("error", onError, { signal: this.closing.signal });
  });
  private readonly started = compiled.then((module) => this.engine.start(module, navigator.hardwareConcurrency));
  /** Gets a sentence for the user. */
  onCrash: ((error: Error) => void) | undefined;

  constructor() {
    // A failure is told by the next call, if there is one.
    this.started.catch(() => {});
    this.died.catch((error) => this.onCrash?.(error));
  }

  /** Rejects with a sentence for the user. */
  async call<T>(request: (engine: Remote<Engine>) => Promise<T>): Promise<T> {
    try {
      return await Promise.race([this.started.then(() => request(this.engine)), this.died]);
    } catch (error) {
      const isTrap = error instanceof Error && ["RuntimeError", "RangeError"].includes(error.name);
      throw isTrap ? new Error(CRASHED) : error;
    }
  }

  close() {
    this.worker.terminate();
    // Comlink holds the worker, and through it these would hold every earlier trace's files and view.
    this.closing.abort("closed");
    this.onCrash = undefined;
  }
}
