import { useContext } from "preact/hooks";
import { copy, save } from "../save";
import type { TableForm, TableSource } from "../state/tables";
import { ThemeContext } from "../state/use-theme";
import { type Chart, Plot, type TableWindow } from "../wasm/tracedrop";
import { Menu } from "./menu";

export type Exported = TableSource["exported"];

const ALL_ROWS = 2 ** 31;
const FIGURE_WIDTH = 1100;

const saving = (id: string, exported: Exported) => async () =>
  void save(`${id}.csv`, new Uint8Array((await exported("csv", ALL_ROWS)) ?? []));

export function TableExport({ table, exported }: { table: TableWindow; exported: Exported }) {
  const copying =
    (form: TableForm, mostRows = ALL_ROWS) =>
    () =>
      copy(exported(form, mostRows).then((text) => new TextDecoder().decode(text)));
  const actions = {
    ...(table.matching_rows > 5 && { "Copy the top five as Markdown": copying("markdown", 5) }),
    "Copy as Markdown": copying("markdown"),
    "Copy for a spreadsheet": copying("cells"),
    "Save as CSV": saving(table.id, exported),
  };
  return <Menu title="Export" label={`Export ${table.title}`} actions={actions} />;
}

export function ChartExport({ chart, hidden, exported }: { chart: Chart; hidden: string[]; exported: Exported }) {
  const theme = useContext(ThemeContext);
  function drawing(ending: string, pixel_ratio: number, draw: (plot: Plot) => Promise<BlobPart | null>) {
    return async () => {
      const plot = new Plot(chart, { width: FIGURE_WIDTH, pixel_ratio, theme, compact: false, hidden });
      const picture = await draw(plot).finally(() => plot.free());
      return picture ? void save(`${chart.id}.${ending}`, picture) : "It is too large; save it as SVG";
    };
  }
  const actions = {
    "Save as PNG": drawing("png", 2, (plot) => {
      const canvas = document.createElement("canvas");
      plot.drawFigure(canvas);
      return new Promise((resolve) => canvas.toBlob(resolve));
    }),
    "Save as SVG": drawing("svg", 1, async (plot) => plot.svg()),
    "Save its data as CSV": saving(chart.id, exported),
  };
  return <Menu title="Export" label={`Export ${chart.title}`} actions={actions} />;
}
