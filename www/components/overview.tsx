import { useState } from "preact/hooks";
import type { TableSource } from "../client/table-source";
import type { Movement } from "../state/zoom";
import type { Chart, Range } from "../wasm/tracedrop";
import { ChartData, DataButton } from "./chart-data";
import { ChartExport } from "./export-menu";
import { PlotCanvas } from "./plot-canvas";
import { RangeForm } from "./range-form";

interface Props {
  chart: Chart;
  source: TableSource;
  range: Range | null;
  /** The range in words. */
  text: string | null;
  onRange(range: Range | null): void;
  onMove(movement: Movement): void;
}

const NONE_HIDDEN: string[] = [];

export function Overview({ chart, source, range, text, onRange, onMove }: Props) {
  const [showsData, setShowsData] = useState(false);
  return (
    <section class={showsData ? "overview tall" : "overview"} aria-label="Overview">
      <div class="overview-heading">
        <h2>
          {chart.title} <span class="hint">{chart.description}</span>
        </h2>
        <output class={range ? undefined : "hint"}>{range ? text : "Drag on a chart to choose a range"}</output>
        {range && (
          <button type="button" class="clear" onClick={() => onRange(null)}>
            Clear range
          </button>
        )}
        <RangeForm duration={chart.x.max} onRange={onRange} />
        <DataButton chart={chart} isShown={showsData} onClick={() => setShowsData(!showsData)} />
        <ChartExport chart={chart} hidden={NONE_HIDDEN} source={source} />
      </div>
      <PlotCanvas
        chart={chart}
        compact
        hidden={NONE_HIDDEN}
        marked={range}
        showsSummary={showsData}
        onRange={onRange}
        onMove={onMove}
      />
      {showsData && <ChartData chart={chart} source={source} />}
    </section>
  );
}
