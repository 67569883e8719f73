import { type Remote, wrap } from "comlink";
import { compiled } from "./module";
import type { Engine } from "./worker";
import EngineWorker from "./worker?worker&inline";

const CRASHED =
  "tracedrop stopped while working on this trace, most likely because the tab ran out of memory; " +
  "the tracedrop command has no such limit.";
const UNSUPPORTED = "This browser cannot run tracedrop; it needs WebAssembly with SIMD, as in any browser since 2023.";

/** The page's end of one worker. */
export class Connection {
  private readonly worker = new EngineWorker();
  private readonly engine = wrap<Engine>(this.worker);
  private readonly died = new Promise<never>((_, reject) => {
    this.worker.addEventListener("error", () => reject(new Error(CRASHED)));
  });
  private readonly started = compiled.then(
    (module) => this.engine.start(module),
    () => Promise.reject(new Error(UNSUPPORTED)),
  );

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
