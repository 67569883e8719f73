import { useContext, useState } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import type { TableQuery, TableWindow } from "../wasm/tracedrop";
import { TableExport } from "./export-menu";
import { Heading } from "./heading";
import { TableGrid } from "./table-grid";

const MIN_ROWS_TO_FILTER = 9;

export function TableBlock({ table }: { table: TableWindow }) {
  const { selection, select } = useContext(ReportContext);
  const query = selection.tables[table.id] ?? {};
  const onQuery = (query: TableQuery, isTyped = false) =>
    select(({ tables }) => ({ tables: { ...tables, [table.id]: query } }), isTyped ? table.id : undefined);
  const [showsHelp, setShowsHelp] = useState(false);
  const { title, description, columns, total_rows, matching_rows } = table;
  const explained = columns.filter(({ help }) => help);
  const canFilter = total_rows >= MIN_ROWS_TO_FILTER && columns.some(({ unit }) => unit === "text");
  const [matching, total] = [matching_rows, total_rows].map((count) => count.toLocaleString("en"));

  return (
    <>
      <Heading title={title} description={description}>
        {total_rows > 1 && <span class="hint">{matching === total ? total : `${matching} of ${total}`} rows</span>}
        {(canFilter || query.filter) && (
          <input
            type="search"
            aria-label={`Filter ${title}`}
            placeholder="Filter"
            value={query.filter ?? ""}
            onInput={(event) => onQuery({ ...query, filter: event.currentTarget.value }, true)}
          />
        )}
        {explained.length > 0 && (
          <button type="button" aria-expanded={showsHelp} onClick={() => setShowsHelp(!showsHelp)}>
            Explain
          </button>
        )}
        <TableExport table={table} />
      </Heading>
      {showsHelp && (
        <dl class="glossary">
          {explained.flatMap(({ id, title, help }) => [<dt key={`${id} term`}>{title}</dt>, <dd key={id}>{help}</dd>])}
        </dl>
      )}
      <TableGrid table={table} query={query} onQuery={onQuery} />
      {matching_rows === 0 && <p class="no-match">No row matches the filter.</p>}
    </>
  );
}
