import { useContext } from "preact/hooks";
import { copy } from "../client/save-and-copy";
import type { TableForm, TableSource } from "../client/table-source";
import { ReportContext } from "../state/report-context";
import { ThemeContext } from "../state/use-theme";
import { type Chart, Plot, type TableWindow } from "../wasm/tracedrop";
import { Menu } from "./menu";

const ALL_ROWS = 2 ** 31;
const FIGURE_WIDTH = 1100;

/** Excel reads a CSV file as UTF-8 only if it starts with a byte order mark. */
const saving = (source: TableSource) => async () => {
  const parts = (await source.exportTable("csv", ALL_ROWS)) ?? [];
  const isAscii = parts.every((part) => part.every((byte) => byte < 128));
  return void source.save("csv", new Blob([isAscii ? "" : "\ufeff", ...parts]));
};

export function TableExport({ table }: { table: TableWindow }) {
  const source = useContext(ReportContext).sourceOf(table.id);
  const copying =
    (form: TableForm, maxRows = ALL_ROWS) =>
    () =>
      copy(source.exportTable(form, maxRows).then((parts) => new Blob(parts).text()));
  const actions = {
    ...(table.matching_rows > 5 && { "Copy the top five as Markdown": copying("markdown", 5) }),
    "Copy as Markdown": copying("markdown"),
    "Copy for a spreadsheet": copying("cells"),
    "Save as CSV": saving(source),
  };
  return <Menu title="Export" label={`Export ${table.title}`} actions={actions} />;
}

export function ChartExport({
  id,
  title,
  chart,
  hidden,
}: {
  id: string;
  title: string;
  chart(): Chart;
  hidden: string[];
}) {
  const source = useContext(ReportContext).sourceOf(id, hidden);
  const theme = useContext(ThemeContext);
  function drawing(ending: string, pixel_ratio: number, draw: (plot: Plot) => Promise<BlobPart | null>) {
    return async () => {
      const plot = new Plot(chart(), { width: FIGURE_WIDTH, pixel_ratio, theme, compact: false, hidden });
      const picture = await draw(plot).finally(() => plot.free());
      return picture ? void source.save(ending, picture) : "It is too large; save it as SVG";
    };
  }
  const actions = {
    "Save as PNG": drawing("png", 2, (plot) => {
      const canvas = document.createElement("canvas");
      plot.drawFigure(canvas);
      return new Promise((resolve) => canvas.toBlob(resolve));
    }),
    "Save as SVG": drawing("svg", 1, async (plot) => plot.svg()),
    "Save its data as CSV": saving(source),
  };
  return <Menu title="Export" label={`Export ${title}`} actions={actions} />;
}
