// Owns one trace. Cancel, an error and the next drop all end this worker, which is the only way to free its memory.

import { expose, type Remote, transfer, wrap } from "comlink";
import type { NamedFile } from "../client/list-files";
import {
  initSync,
  LoadSession,
  Plan,
  type Query,
  type Session,
  type TableQuery,
  type View,
  warmUpTrace,
} from "../wasm/tracedrop";
import { type ChannelEnd, endpointOf } from "./channel";
import type { HelperService } from "./helper-worker";
import { Inbox } from "./inbox";
import { readFiles, readSets } from "./read-files";

const PROGRESS_INTERVAL_MS = 250;

const inbox = new Inbox();
let helpers: Remote<HelperService>[];
let session: Session;

/** Ending the helpers frees their memory. */
function endHelpers() {
  for (const helper of helpers.splice(0)) void helper.close();
}

const engine = {
  start(module: WebAssembly.Module, ends: ChannelEnd[]) {
    initSync({ module });
    helpers = ends.map((end) => wrap<HelperService>(endpointOf(end)));
  },

  checkCount: (files: number) => Plan.checkCount(files),

  add: (files: NamedFile[]) => inbox.add(files),

  /** The files come through `add`, in the order of `names`. The last `comparedCount` are compared with the others. */
  async open(names: string[], comparedCount: number, query: Query, onProgress: (bytes: number) => void) {
    let [done, lastReportedAt] = [0, 0];
    const onRead = (bytes: number) => {
      done += bytes;
      if (performance.now() - lastReportedAt < PROGRESS_INTERVAL_MS) return;
      lastReportedAt = performance.now();
      onProgress(done);
    };
    const plan = new Plan(names, comparedCount, query);
    await Promise.all(helpers.map((helper) => helper.prepare(query)));
    for (let wanted = plan.wanted(); wanted; wanted = plan.wanted()) {
      const loadSession = new LoadSession(wanted.length, query);
      await readFiles(loadSession, inbox.at(wanted), wanted.length, helpers, onRead);
      await readSets(loadSession, helpers);
      onProgress(done);
      // The helpers' memory is freed before the trace is assembled, which needs the most.
      if (plan.isAtLastStep()) endHelpers();
      plan.take(loadSession);
    }
    endHelpers();
    session = plan.finish();
  },

  async runWarmUp(position: number): Promise<View> {
    const query = { range: null, choices: {}, width: 1000 };
    inbox.add([{ name: "warm-up", blob: warmUpTrace(position) }]);
    await engine.open(["warm-up"], 0, query, () => {});
    return session.view(query, "", {}, false);
  },

  view: (query: Query, section: string, tables: Record<string, TableQuery>, skipFindings: boolean) =>
    session.view(query, section, tables, skipFindings),

  exportTable(table: string, query: TableQuery, form: "markdown" | "cells" | "csv", maxRows: number) {
    const parts = session.export(table, query, form, maxRows);
    const buffers = parts.map(({ buffer }) => buffer);
    return transfer(parts, buffers);
  },

  rows: (table: string, query: TableQuery) => session.rows(table, query),

  report(
    query: Pick<Query, "range" | "choices">,
    section: string,
    tables: Record<string, TableQuery>,
    form: "html" | "markdown" | "json",
  ) {
    const text = session.report(query, section, tables, form);
    return transfer(text, [text.buffer]);
  },
};

export type Engine = typeof engine;

expose(engine);
