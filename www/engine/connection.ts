import { type Remote, wrap } from "comlink";
import { compiled } from "./module";
import type { Engine } from "./worker";
import EngineWorker from "./worker?worker&inline";

const CRASHED =
  "tracedrop stopped while working on this trace, most likely because the tab ran out of memory; " +
  "the tracedrop command has no such limit.";

/** The page's end of one worker. */
export class Connection {
  private readonly worker = new EngineWorker();
  private readonly engine = wrap<Engine>(this.worker);
  /** Rejects with a sentence for the user. */
  readonly died = new Promise<never>((_, reject) => {
    // A helper's error comes up through its owner.
    this.worker.addEventListener("error", (event) => {
      event.preventDefault();
      reject(new Error(CRASHED));
    });
  });
  private readonly started = compiled.then((module) => this.engine.start(module));

  constructor() {
    // A failure is told by the next call, if there is one.
    Promise.allSettled([this.started, this.died]);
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
  }
}
