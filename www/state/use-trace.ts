// The life of a trace on the page: from a drop to a report or an error.

import { proxy } from "comlink";
import { useRef, useState } from "preact/hooks";
import type { Connection } from "../client/connection";
import type { NamedFile } from "../client/list-files";
import { renewSpare, takeSpare } from "../client/spare-worker";
import type { View } from "../wasm/tracedrop";
import { NOTHING_CHOSEN, queryOf, type Selection } from "./selection";
import { clearUrlHash, selectionInUrlHash, totalSize } from "./url-hash";

export interface Progress {
  name: string;
  bytes: number;
  totalBytes: number;
  seconds: number;
}

/** What to read, and what to show of it. */
export interface LoadRequest {
  /** Identifies the drop, and stays the same when its files are read again. */
  drop: number;
  files: NamedFile[];
  /** The run to compare with. Empty if there is none. */
  comparedFiles: NamedFile[];
  selection: Selection;
}

export interface OpenTrace extends LoadRequest {
  connection: Connection;
  firstView: View;
}

export type Phase =
  | { state: "idle" }
  | ({ state: "loading" } & Progress)
  | ({ state: "ready" } & OpenTrace)
  | { state: "error"; message: string };

export function useTrace() {
  const [phase, setPhase] = useState<Phase>({ state: "idle" });
  const current = useRef<Connection | undefined>(undefined);
  /** While files are read again, what Cancel goes back to. */
  const fallback = useRef<OpenTrace | undefined>(undefined);
  const latestSize = useRef(0);

  function keepAsFallback(opened: OpenTrace | undefined) {
    if (fallback.current?.connection !== current.current) fallback.current?.connection.close();
    fallback.current = opened;
  }

  function use(connection: Connection | undefined) {
    if (current.current !== fallback.current?.connection) current.current?.close();
    current.current = connection;
  }

  function enter(next: Phase) {
    if (next.state !== "loading") {
      if (next.state !== "ready") use(undefined);
      keepAsFallback(undefined);
      renewSpare();
    }
    // Scripts wait on this, so it changes at once. The report sets "ready" itself, once it is painted.
    if (next.state !== "ready") document.body.dataset.state = next.state;
    setPhase(next);
  }

  function fail(error: unknown) {
    // The next drop of these files would go straight back to the section that failed.
    clearUrlHash(latestSize.current);
    enter({ state: "error", message: error instanceof Error ? error.message : `${error}` });
  }

  async function read(pendingRequest: LoadRequest | Promise<LoadRequest>, earlier?: OpenTrace) {
    const connection = takeSpare();
    keepAsFallback(earlier);
    use(connection);
    const ifCurrent = (action: () => void) => current.current === connection && action();
    connection.onCrash = (error) => ifCurrent(() => fail(error));
    enter({ state: "loading", name: "the files", bytes: 0, totalBytes: 0, seconds: 0 });
    try {
      const request = await pendingRequest;
      const { files, comparedFiles, selection } = request;
      latestSize.current = totalSize(files);
      const all = [...files, ...comparedFiles];
      const name = all.length === 1 ? (all[0]?.name ?? "") : `${all.length.toLocaleString("en")} files`;
      const totalBytes = totalSize(all);
      const start = performance.now();
      let isOpen = false;
      // Progress comes on a channel of its own, so it can arrive after the answer.
      const onProgress = (bytes: number) =>
        ifCurrent(
          () =>
            isOpen || enter({ state: "loading", name, bytes, totalBytes, seconds: (performance.now() - start) / 1000 }),
        );
      onProgress(0);
      const query = queryOf(selection);
      await connection.call((engine) => engine.open(files, comparedFiles, query, proxy(onProgress)));
      const firstView = await connection.call((engine) =>
        engine.view(query, selection.section, selection.tables, false),
      );
      isOpen = true;
      ifCurrent(() => enter({ state: "ready", ...request, connection, firstView }));
    } catch (error) {
      ifCurrent(() => fail(error));
    }
  }

  function cancel() {
    const earlier = fallback.current;
    if (earlier) use(earlier.connection);
    enter(earlier ? { state: "ready", ...earlier } : { state: "idle" });
  }

  type Listing = NamedFile[] | Promise<NamedFile[]>;
  const request = (files: NamedFile[], comparedFiles: NamedFile[], selection: Selection) => ({
    drop: Date.now(),
    files,
    comparedFiles,
    selection,
  });

  const open = (listing: Listing) =>
    read(Promise.resolve(listing).then((files) => request(files, [], selectionInUrlHash(totalSize(files)))));

  function compare(listing: Listing) {
    if (phase.state !== "ready") return open(listing);
    return read(
      Promise.resolve(listing).then((comparedFiles) => request(phase.files, comparedFiles, NOTHING_CHOSEN)),
      phase,
    );
  }

  return { phase, open, compare, read, fail, cancel, close: () => enter({ state: "idle" }) };
}
