// Asks the worker for the rows of a table, or for a chart's data.

import type { TableQuery, TableWindow } from "../wasm/tracedrop";
import type { Engine } from "../worker/engine-worker";
import type { Connection } from "./connection";
import { saveNamedAfter } from "./save-and-copy";

export type TableForm = Parameters<Engine["exportTable"]>[2];

/** A request returns nothing if the worker has failed. */
export interface TableSource {
  rows(query: TableQuery): Promise<TableWindow | null | undefined>;
  /** The sorted and filtered table, as parts of UTF-8. */
  exportTable(form: TableForm, maxRows: number): Promise<Uint8Array<ArrayBuffer>[] | undefined>;
  /** Saves a file that is named after the trace and the block. */
  save(ending: string, content: BlobPart): void;
}

export function tableSource(
  connection: Connection,
  trace: string,
  id: string,
  query: TableQuery,
  onError: (error: unknown) => void,
): TableSource {
  const fail = (error: unknown) => void onError(error);
  return {
    rows: (change) => connection.call((engine) => engine.rows(id, { ...query, ...change })).catch(fail),
    exportTable: (form, maxRows) =>
      connection.call((engine) => engine.exportTable(id, query, form, maxRows)).catch(fail),
    save: (ending, content) => saveNamedAfter(trace, `${id}.${ending}`, content),
  };
}
