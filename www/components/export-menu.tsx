import type { Engine } from "../engine/worker";
import { copy, save } from "../save";
import type { Chart, TableWindow } from "../wasm/tracedrop";
import { Menu } from "./menu";

type Form = Parameters<Engine["exported"]>[2];

/** The table as it is sorted and filtered, in UTF-8. */
export type Exported = (form: Form, mostRows: number) => Promise<Uint8Array | undefined>;

const ALL_ROWS = 2 ** 31;

const saving = (id: string, exported: Exported) => async () =>
  void save(`${id}.csv`, new Uint8Array((await exported("csv", ALL_ROWS)) ?? []));

export function TableExport({ table, exported }: { table: TableWindow; exported: Exported }) {
  const copying =
    (form: Form, mostRows = ALL_ROWS) =>
    async () =>
      copy(new TextDecoder().decode(await exported(form, mostRows)));
  const actions = {
    ...(table.matching_rows > 5 && { "Copy the top five as Markdown": copying("markdown", 5) }),
    "Copy as Markdown": copying("markdown"),
    "Copy for a spreadsheet": copying("cells"),
    "Save as CSV": saving(table.id, exported),
  };
  return <Menu title="Export" label={`Export ${table.title}`} actions={actions} />;
}

export function ChartExport({ chart, exported }: { chart: Chart; exported: Exported }) {
  const actions = { "Save its points as CSV": saving(chart.id, exported) };
  return (
    chart.series.some(({ points }) => points.length > 0) && (
      <Menu title="Export" label={`Export ${chart.title}`} actions={actions} />
    )
  );
}
