import { type Remote, transfer, wrap } from "comlink";
import { connect, portsOf } from "../worker/channel";
import type { Engine } from "../worker/engine-worker";
import EngineWorker from "../worker/engine-worker?worker&inline";
import { newHelpers, startHelper } from "./start-helpers";
import { compiled } from "./wasm-module";

const CRASHED =
  "tracedrop stopped while working on this trace, most likely because the tab ran out of memory; " +
  "the tracedrop command has no such limit.";

/** The page's end of the worker that owns a trace. */
export class Connection {
  private readonly worker = new EngineWorker();
  private readonly engine = wrap<Engine>(this.worker);
  private readonly helpers = newHelpers();
  private readonly closing = new AbortController();
  private onError = (_: Event) => {};
  private readonly died = new Promise<never>((_, reject) => {
    this.onError = (event) => {
      event.preventDefault();
      reject(new Error(CRASHED));
    };
  });
  /** A request that is under way when the worker is ended would otherwise never settle. */
  private readonly closed = new Promise<never>((_, reject) =>
    this.closing.signal.addEventListener("abort", () => reject(new Error("The trace was closed."))),
  );
  private readonly started = this.start();
  /** Called when the worker crashes, with a sentence for the user. */
  onCrash: ((error: Error) => void) | undefined;

  constructor() {
    // The next call reports a failure to start.
    this.started.catch(() => {});
    this.closed.catch(() => {});
    this.died.catch((error) => this.onCrash?.(error));
  }

  private async start() {
    const { signal } = this.closing;
    this.worker.addEventListener("error", this.onError, { signal });
    const started = this.helpers.map(async (helper, position) => {
      const [ownerEnd, helperEnd] = connect(this.worker, helper, position, signal);
      if (!(await startHelper(helper, helperEnd, compiled, signal))) return [];
      helper.addEventListener("error", this.onError, { signal });
      return ownerEnd;
    });
    const ends = (await Promise.all(started)).flat();
    await this.engine.start(await compiled, transfer(ends, portsOf(ends)));
  }

  /** Runs a request in the worker. Rejects with a sentence for the user. */
  async call<T>(request: (engine: Remote<Engine>) => Promise<T>): Promise<T> {
    try {
      return await Promise.race([this.started.then(() => request(this.engine)), this.died, this.closed]);
    } catch (error) {
      const isTrap = error instanceof Error && ["RuntimeError", "RangeError"].includes(error.name);
      throw isTrap ? new Error(CRASHED) : error;
    }
  }

  close() {
    for (const worker of [this.worker, ...this.helpers]) worker.terminate();
    // Comlink keeps the worker object alive, so its listeners would keep the files and view of every earlier trace.
    this.closing.abort("closed");
    this.onCrash = undefined;
  }
}
