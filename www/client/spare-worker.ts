// Starts a worker before the next drop, so that the drop does not wait for it.

import { type View, warmUpCount } from "../wasm/tracedrop";
import { Connection } from "./connection";

const DELAY_MS = 300;

let spare: Connection | undefined;
let warmUp: Connection | undefined;
let timer: number | undefined;

function makeSpare() {
  if (spare) return;
  const made = new Connection();
  made.onCrash = () => {
    made.close();
    spare = undefined;
  };
  spare = made;
}

export function takeSpare(): Connection {
  clearTimeout(timer);
  warmUp?.close();
  const connection = spare ?? new Connection();
  spare = undefined;
  return connection;
}

/** Starts the next spare worker after a delay, because starting it would slow the first painting of a report. */
export function renewSpare() {
  clearTimeout(timer);
  timer = window.setTimeout(makeSpare, DELAY_MS);
}

/**
 * A browser optimises WebAssembly only once it has run for a while, on the cores that a load needs. All workers share
 * the result, so workers read synthetic traces while the page is idle, and the first real load runs optimised code.
 */
export function startWarmUp(onView: (view: View) => Promise<void>) {
  makeSpare();
  const first = spare;
  async function warmUpIfIdle() {
    await first?.call(async () => {});
    for (let position = 0; position < warmUpCount(); position++) {
      // A file that has been dropped needs the cores for itself.
      if (spare !== first) return;
      warmUp = new Connection();
      const view = await warmUp.call((engine) => engine.runWarmUp(position));
      warmUp.close();
      await onView(view);
    }
  }
  warmUpIfIdle()
    .catch(() => {})
    .then(() => warmUp?.close());
}
