import { useContext, useEffect, useState } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import type { Chart, TableQuery, TableWindow } from "../wasm/tracedrop";
import { TableGrid } from "./table-grid";

export function DataButton({ chart, isShown, onClick }: { chart: Chart; isShown: boolean; onClick(): void }) {
  return (
    <button type="button" aria-label={`Data of ${chart.title}`} aria-expanded={isShown} onClick={onClick}>
      Data
    </button>
  );
}

/** What a chart draws, as a table. */
export function ChartData({ chart, hidden }: { chart: Chart; hidden?: string[] }) {
  const source = useContext(ReportContext).sourceOf(chart.id, hidden);
  const [query, setQuery] = useState<TableQuery>({});
  const [table, setTable] = useState<TableWindow | null>();
  useEffect(() => void source.rows(query).then(setTable), [chart, query, hidden]);
  return table && <TableGrid table={table} query={query} onQuery={setQuery} />;
}
