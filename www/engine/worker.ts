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

  async open(files: NamedFile[], onProgress: (bytes: number) => void) {
    const opening = new Opening(files.length);
    let [finished, lastTold] = [0, 0];
    const tell = (bytes: number) => {
      if (performance.now() - lastTold < PROGRESS_INTERVAL_MS) return;
      lastTold = performance.now();
      onProgress(finished + bytes);
    };
    for (const file of files.toSorted((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)))) {
      await readFile(opening, file, tell);
      finished += file.blob.size;
    }
    onProgress(finished);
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
