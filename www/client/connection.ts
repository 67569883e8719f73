import { type Remote, wrap } from "comlink";
import type { Engine } from "../worker/engine-worker";
import EngineWorker from "../worker/engine-worker?worker&inline";
import { compiled } from "./wasm-module";

const CRASHED =
  "tracedrop stopped while working on this trace, most likely because the tab ran out of memory; " +
  "the tracedrop command has no such limit.";

/** The page's end of the worker that owns a trace. */
export class Connection {
  private readonly worker = new EngineWorker();
  private readonly engine = wrap<Engine>(this.worker);
  private readonly closing = new AbortController();
  private readonly died = new Promise<never>((_, reject) => {
    // An error in a helper also arrives here, through the worker that started the helper.
    const onError = (event: Event) => {
      event.preventDefault();
      reject(new Error(CRASHED));
    };
    this.worker.addEventListener("error", onError, { signal: this.closing.signal });
  });
  private readonly started = compiled.then((module) => this.engine.start(module, navigator.hardwareConcurrency));
  /** Called when the worker crashes, with a sentence for the user. */
  onCrash: ((error: Error) => void) | undefined;

  constructor() {
    // The next call reports a failure to start.
    this.started.catch(() => {});
    this.died.catch((error) => this.onCrash?.(error));
  }

  /** Runs a request in the worker. Rejects with a sentence for the user. */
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
    // Comlink keeps the worker object alive, so its listeners would keep the files and view of every earlier trace.
    this.closing.abort("closed");
    this.onCrash = undefined;
  }
}
