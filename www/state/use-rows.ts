// The rows of a table that are in view, fetched by window as it scrolls.

import { useEffect, useState } from "preact/hooks";
import type { CellView, TableWindow } from "../wasm/tracedrop";
import { useLatestTask } from "./use-latest-task";

/** How far before the first row in view a new window starts, so that scrolling back seldom waits. */
const ROWS_BEHIND = 40;

type RowsFrom = (firstRow: number) => Promise<TableWindow | null | undefined>;

/** A row is `undefined` until its window has come. */
export function useRows(
  table: TableWindow,
  first: number,
  count: number,
  rowsFrom: RowsFrom,
): (CellView[] | undefined)[] {
  const [fetched, setFetched] = useState({ of: table, held: table });
  const runLatest = useLatestTask();
  const held = fetched.of === table ? fetched.held : table;
  const rows = Array.from({ length: count }, (_, index) => held.rows[first + index - held.first_row]);
  const isWhole = !rows.includes(undefined);

  useEffect(() => {
    if (isWhole) return;
    runLatest(async () => {
      const held = await rowsFrom(Math.max(0, first - ROWS_BEHIND));
      if (held) setFetched({ of: table, held });
    });
  }, [table, first, isWhole]);

  return rows;
}
