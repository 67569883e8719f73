// A real <table> that holds only the rows in view. It sticks to the top of a tall box, whose scrolling picks the rows.

import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import { scrollRange } from "../state/scroll-range";
import { useRovingFocus } from "../state/use-roving-focus";
import { useRows } from "../state/use-rows";
import type { CellView, Column, Link, TableQuery, TableWindow } from "../wasm/tracedrop";

interface Props {
  table: TableWindow;
  query: TableQuery;
  onQuery(query: TableQuery): void;
}

const ROW_PIXELS = 28;
const MIN_LONG_TEXT_CHARACTERS = 40;
const MAX_FIXED_COLUMN_CHARACTERS = 32;

export function TableGrid({ table, query, onQuery }: Props) {
  const { sourceOf, follow } = useContext(ReportContext);
  const { title, columns, sort, matching_rows, layout } = table;
  const scroller = useRef<HTMLDivElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const [isScrolledSideways, setScrolledSideways] = useState(false);
  const count = layout === "wrapped" ? table.rows.length : Math.min(matching_rows, table.rows_in_view);
  const rowsOutOfView = layout === "wrapped" ? 0 : matching_rows - count;
  const { scrollPixels, first } = scrollRange(rowsOutOfView, ROW_PIXELS, scrollTop);
  const rows = useRows(table, first, count, (first_row) => sourceOf(table.id).rows({ ...query, first_row }));
  const widths = columnWidths(table);

  useLayoutEffect(() => scroller.current?.scrollTo({ top: 0 }), [query.sort, query.filter]);

  // On a narrow screen, the column that ranks the rows comes into view beside the names.
  useLayoutEffect(() => {
    const [box, sorted] = [scroller.current, scroller.current?.querySelector<HTMLElement>("[aria-sort]")];
    const names = box?.querySelector<HTMLElement>("th:first-child.text")?.offsetWidth ?? 0;
    if (box && sorted && sorted.offsetLeft + sorted.offsetWidth > box.clientWidth)
      box.scrollLeft = sorted.offsetLeft - names;
  }, []);

  const roving = useRovingFocus(scroller, "tr");
  const sortBy = ({ id, unit }: Column) =>
    onQuery({ ...query, sort: { column: id, descending: sort?.column === id ? !sort.descending : unit !== "text" } });

  return (
    <div
      ref={scroller}
      class={`grid ${layout} ${isScrolledSideways ? "sideways" : ""}`}
      data-scroller
      {...roving}
      style={{ height: scrollPixels ? `${(count + 1) * ROW_PIXELS}px` : "auto" }}
      onScroll={({ currentTarget }) => {
        setScrollTop(currentTarget.scrollTop);
        setScrolledSideways(currentTarget.scrollLeft > 0);
      }}
    >
      <div class="sized" style={{ "--width": widths.total }}>
        <table aria-label={title} aria-rowcount={matching_rows + 1}>
          <thead>
            <tr aria-rowindex={1}>
              {columns.map((column, index) => (
                <th
                  key={column.id}
                  class={column.unit}
                  style={{ width: widths.each[index] }}
                  aria-sort={sort?.column !== column.id ? undefined : sort.descending ? "descending" : "ascending"}
                >
                  <button type="button" title={column.help || undefined} onClick={() => sortBy(column)}>
                    {column.title}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((cells, row) => (
              <tr key={row} aria-rowindex={first + row + 2}>
                {columns.map((column, index) => (
                  <Cell key={column.id} cell={cells?.[index]} column={column} onFollow={follow} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        <div style={{ height: `${scrollPixels}px` }} />
      </div>
    </div>
  );
}

function Cell({ cell, column, onFollow }: { cell: CellView | undefined; column: Column; onFollow(link: Link): void }) {
  if (!cell) return <td />;
  const { text, exact, bar, link, is_marked } = cell;
  return (
    <td
      class={[column.unit, column.is_path && "path", exact === null && "absent", is_marked && "marked"]
        .filter(Boolean)
        .join(" ")}
      title={exact ?? undefined}
    >
      {bar !== null && <i class="bar" style={{ width: `${bar * 100}%` }} />}
      {link ? (
        <button type="button" class="link" onClick={() => onFollow(link)}>
          <bdi>{text}</bdi>
        </button>
      ) : (
        <bdi>{text}</bdi>
      )}
    </td>
  );
}

/** The widths in characters. A column of long text takes the spare room. Otherwise all columns share that room. */
function columnWidths({ columns, widths }: TableWindow) {
  const textWidths = columns.map(({ unit }, index) => (unit === "text" ? (widths[index] ?? 0) : 0));
  const flexible = textWidths.indexOf(Math.max(MAX_FIXED_COLUMN_CHARACTERS, ...textWidths));
  const needed = widths.map((width, index) => {
    const characters = Math.min(
      Math.max(width, 5),
      index === flexible ? MIN_LONG_TEXT_CHARACTERS : MAX_FIXED_COLUMN_CHARACTERS,
    );
    // In a narrow table, names must leave room for numbers.
    return columns[index]?.unit === "text" ? `min(${characters + 3}ch, 45cqw)` : `${0.92 * characters + 2.75}ch`;
  });
  return {
    each: needed.map((width, index) => (index === flexible ? "auto" : width)),
    total: `calc(${needed.join(" + ")})`,
  };
}
