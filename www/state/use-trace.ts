// The life of a trace on the page: from a drop to a report or an error.

import { proxy } from "comlink";
import { useRef, useState } from "preact/hooks";
import { Connection } from "../engine/connection";
import type { NamedFile } from "../files";
import type { View } from "../wasm/tracedrop";
import { chartWidth } from "./use-view";

export interface Progress {
  name: string;
  bytes: number;
  totalBytes: number;
}

export type Phase =
  | { state: "idle" }
  | ({ state: "loading" } & Progress)
  | { state: "ready"; connection: Connection; firstView: View }
  | { state: "error"; message: string };

/** Started ahead of the drop, so that a drop does not wait for it. */
let spare = new Connection();

export function useTrace() {
  const [phase, setPhase] = useState<Phase>({ state: "idle" });
  const current = useRef<Connection | undefined>(undefined);

  function enter(next: Phase) {
    if (next.state === "idle" || next.state === "error") {
      current.current?.close();
      current.current = undefined;
    }
    // Scripts wait on this, so it changes at once. The report sets "ready" itself, once it is painted.
    if (next.state !== "ready") document.body.dataset.state = next.state;
    setPhase(next);
  }

  const fail = (error: unknown) =>
    enter({ state: "error", message: error instanceof Error ? error.message : `${error}` });

  async function open(listing: NamedFile[] | Promise<NamedFile[]>) {
    const connection = spare;
    spare = new Connection();
    current.current?.close();
    current.current = connection;
    const ifCurrent = (action: () => void) => current.current === connection && action();

    enter({ state: "loading", name: "the files", bytes: 0, totalBytes: 0 });
    try {
      const files = await listing;
      const name = files.length === 1 ? (files[0]?.name ?? "") : `${files.length.toLocaleString("en")} files`;
      const totalBytes = files.reduce((sum, { blob }) => sum + blob.size, 0);
      let isOpen = false;
      // Progress comes on a channel of its own, so it can arrive after the answer.
      const onProgress = (bytes: number) =>
        ifCurrent(() => isOpen || enter({ state: "loading", name, bytes, totalBytes }));
      onProgress(0);
      await connection.call((engine) => engine.open(files, proxy(onProgress)));
      const firstView = await connection.call((engine) => engine.view({ width: chartWidth() }, "", {}));
      isOpen = true;
      ifCurrent(() => enter({ state: "ready", connection, firstView }));
    } catch (error) {
      ifCurrent(() => fail(error));
    }
  }

  return { phase, open, fail, close: () => enter({ state: "idle" }) };
}
