import type { TableWindow } from "../wasm/tracedrop";

export function FiguresBlock({ table: { title, columns, rows } }: { table: TableWindow }) {
  return (
    <section aria-label={title}>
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
    </section>
  );
}
