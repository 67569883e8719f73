import type { Engine } from "../engine/worker";
import { copy, save } from "../save";
import type { TableWindow } from "../wasm/tracedrop";
import { Menu } from "./menu";

type Form = Parameters<Engine["exported"]>[2];

/** The table as it is sorted and filtered, in UTF-8. */
export type Exported = (form: Form, mostRows: number) => Promise<Uint8Array | undefined>;

const ALL_ROWS = 2 ** 31;

export function TableExport({ table, exported }: { table: TableWindow; exported: Exported }) {
  const copying =
    (form: Form, mostRows = ALL_ROWS) =>
    async () =>
      copy(new TextDecoder().decode(await exported(form, mostRows)));
  const actions = {
    ...(table.matching_rows > 5 && { "Copy the top five as Markdown": copying("markdown", 5) }),
    "Copy as Markdown": copying("markdown"),
    "Copy for a spreadsheet": copying("cells"),
    "Save as CSV": async () => void save(`${table.id}.csv`, new Uint8Array((await exported("csv", ALL_ROWS)) ?? [])),
  };
  return <Menu title="Export" label={`Export ${table.title}`} actions={actions} />;
}
