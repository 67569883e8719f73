import type { TableWindow } from "../wasm/tracedrop";
import { TableExport } from "./export-menu";

export function FiguresBlock({ table }: { table: TableWindow }) {
  const { title, description, columns, rows } = table;
  return (
    <section aria-label={`Figures of ${title}`} class="headline">
      {description && <h2>{description}</h2>}
      <dl class="figures">
        {columns.map((column, index) => {
          const cell = rows[0]?.[index];
          return (
            <div key={column.id}>
              <dt title={column.help || undefined}>{column.title}</dt>
              <dd class={cell?.exact === null ? "absent" : undefined} title={cell?.exact ?? undefined}>
                {cell?.text}
              </dd>
            </div>
          );
        })}
      </dl>
      <TableExport table={table} />
    </section>
  );
}
