// The life of a trace on the page. The open trace stays until another has loaded, so a failure loses nothing.

import { proxy } from "comlink";
import { useRef, useState } from "preact/hooks";
import type { Connection } from "../client/connection";
import { handOver } from "../client/hand-over";
import { MAX_LISTED_FILES, type NamedFile } from "../client/list-files";
import { renewSpare, takeSpare } from "../client/spare-worker";
import type { View } from "../wasm/tracedrop";
import { NOTHING_CHOSEN, queryOf, type Selection } from "./selection";
import { clearUrlHash, selectionIn, totalSize } from "./url-hash";

export interface Progress {
  name: string;
  bytes: number;
  /** Zero until the sizes of all files are known. */
  totalBytes: number;
  seconds: number;
}

export interface Files {
  files: NamedFile[];
  /** The runs to compare with. Empty if there are none. */
  comparedFiles: NamedFile[];
}

/** What to read, and what to show of it. */
export interface LoadRequest extends Files {
  /** Identifies the drop, and stays the same when its files are read again. */
  drop: number;
  selection: Selection;
}

export interface OpenTrace extends LoadRequest {
  connection: Connection;
  firstView: View;
}

interface State {
  open: OpenTrace | undefined;
  /** Whether the user has gone back to the start page. Forward then returns to the open trace. */
  isAway: boolean;
  progress: Progress | undefined;
  error: string | undefined;
}

/** Whether a load ended in a report, in a failure or Cancel, or gave way to a later load. */
type Outcome = "opened" | "stopped" | "replaced";

interface Load {
  connection: Connection;
  end(outcome: Outcome): void;
}

/** Files that are read again, or a new drop that is still being listed. */
type PendingRequest = LoadRequest | Promise<Files>;

type Listing = NamedFile[] | Promise<NamedFile[]>;

const byName = (a: NamedFile, b: NamedFile) => (a.name < b.name ? -1 : Number(a.name > b.name));

const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

export function useTrace() {
  const [state, setState] = useState<State>({ open: undefined, isAway: false, progress: undefined, error: undefined });
  const latest = useRef<{ state: State; load?: Load | undefined; link: string }>({ state, link: "" }).current;

  function update(change: Partial<State>) {
    const { open: before } = latest.state;
    latest.state = { ...latest.state, ...change };
    const { open, isAway, progress, error } = latest.state;
    if (before !== open) before?.connection.close();
    // Scripts wait on this, so it changes at once. A new report is "ready" only once it is painted.
    if (!open || open === before)
      document.body.dataset.state = progress ? "loading" : error ? "error" : open && !isAway ? "ready" : "idle";
    setState(latest.state);
  }

  function endLoad(outcome: Outcome, change: Partial<State> = {}) {
    const { load } = latest;
    latest.load = undefined;
    if (outcome !== "opened") load?.connection.close();
    if (outcome !== "replaced") renewSpare();
    if (outcome !== "replaced") update({ progress: undefined, ...change });
    load?.end(outcome);
  }

  /** Ends the open trace, whose worker has failed. */
  function crash(connection: Connection, error: unknown) {
    const { open } = latest.state;
    if (open?.connection !== connection) return;
    // The next drop of these files would go straight back to the section that failed.
    clearUrlHash(open);
    update({ open: undefined, error: messageOf(error) });
  }

  function read(pendingRequest: PendingRequest): Promise<Outcome> {
    endLoad("replaced");
    return new Promise((end) => {
      latest.load = { connection: takeSpare(), end };
      void run(latest.load, pendingRequest);
    });
  }

  /** Gives a function that updates the progress. */
  function showProgress(load: Load, files: NamedFile[]) {
    const name = files.length === 1 ? (files[0]?.name ?? "") : `${files.length.toLocaleString("en")} files`;
    const start = performance.now();
    let progress = { name, bytes: 0, totalBytes: 0, seconds: 0 };
    function advance(change: Partial<Progress>) {
      progress = { ...progress, ...change, seconds: (performance.now() - start) / 1000 };
      // Progress comes on a channel of its own, so it can arrive after the answer.
      if (latest.load === load) update({ progress });
    }
    advance({});
    return advance;
  }

  async function run(load: Load, pendingRequest: PendingRequest) {
    const { connection } = load;
    let request: LoadRequest | undefined;
    function fail(error: unknown) {
      if (latest.load !== load) return crash(connection, error);
      if (request && !latest.state.open) clearUrlHash(request);
      endLoad("stopped", { error: messageOf(error) });
    }
    connection.onCrash = fail;
    update({ error: undefined, progress: { name: "the files", bytes: 0, totalBytes: 0, seconds: 0 } });
    try {
      const listed = await pendingRequest;
      const all = [...listed.files.toSorted(byName), ...listed.comparedFiles.toSorted(byName)];
      // The sizes of so many files would hold up the refusal for many seconds.
      if (all.length >= MAX_LISTED_FILES) await connection.call((engine) => engine.checkCount(all.length));
      const handedOver = handOver(all, connection);
      // A link is recognised by the files' sizes, and its choices can change how they are read.
      if (latest.link) await handedOver;
      request = { drop: Date.now(), selection: selectionIn(latest.link, listed) ?? NOTHING_CHOSEN, ...listed };
      const { comparedFiles, selection } = request;
      const advance = showProgress(load, all);
      const [names, query] = [all.map(({ name }) => name), queryOf(selection)];
      const onProgress = proxy((bytes: number) => advance({ bytes }));
      await Promise.all([
        handedOver.then(() => advance({ totalBytes: totalSize(all) })),
        connection.call((engine) => engine.open(names, comparedFiles.length, query, onProgress)),
      ]);
      const firstView = await connection.call((engine) =>
        engine.view(query, selection.section, selection.tables, false),
      );
      if (latest.load === load) endLoad("opened", { open: { ...request, connection, firstView }, isAway: false });
    } catch (error) {
      fail(error);
    }
  }

  function open(listing: Listing) {
    // While a report is shown, the address is that report's and no link that waits for a file.
    latest.link = latest.state.open && !latest.state.isAway ? "" : location.hash;
    void read(Promise.resolve(listing).then((files) => ({ files, comparedFiles: [] })));
  }

  function compare(listing: Listing) {
    const { open: first, isAway } = latest.state;
    if (!first || isAway) return open(listing);
    void read(Promise.resolve(listing).then((comparedFiles) => ({ files: first.files, comparedFiles })));
  }

  function close() {
    if (latest.state.open) history.pushState(null, "", location.href.replace(/#.*/, ""));
    endLoad("stopped", { open: undefined, error: undefined });
  }

  return {
    state,
    open,
    compare,
    read,
    crash,
    close,
    markPainted: () => update({}),
    cancel: () => endLoad("stopped"),
    dismiss: () => update({ error: undefined }),
    setAway: (isAway: boolean) => update({ isAway }),
  };
}

export type TraceActions = Omit<ReturnType<typeof useTrace>, "state">;
