// Owns one trace. The page ends the worker to cancel, to recover, and to give memory back.

import { expose, transfer } from "comlink";
import type { NamedFile } from "../files";
import { initSync, Opening, type Query, type Session, type TableQuery } from "../wasm/tracedrop";
import { readFile } from "./read";

const PROGRESS_INTERVAL_MS = 80;

let session: Session;

const engine = {
  start(module: WebAssembly.Module) {
    initSync({ module });
  },

  async open(files: NamedFile[], query: Query, onProgress: (bytes: number) => void) {
    const opening = new Opening(files.length, query);
    let [done, lastTold] = [0, 0];
    const onRead = (bytes: number) => {
      done += bytes;
      if (performance.now() - lastTold < PROGRESS_INTERVAL_MS) return;
      lastTold = performance.now();
      onProgress(done);
    };
    for (const file of files.toSorted((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)))) {
      await readFile(opening, file, onRead);
    }
    onProgress(done);
    session = opening.finish();
  },

  view: (query: Query, section: string, tables: Record<string, TableQuery>) => session.view(query, section, tables),

  rows: (table: string, query: TableQuery) => session.rows(table, query),

  report(query: Pick<Query, "range" | "choices">) {
    const json = session.report(query);
    return transfer(json, [json.buffer]);
  },
};

export type Engine = typeof engine;

expose(engine);
