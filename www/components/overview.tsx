import { useContext, useState } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import type { Chart } from "../wasm/tracedrop";
import { ChartData, DataButton } from "./chart-data";
import { ChartExport } from "./export-menu";
import { PlotCanvas } from "./plot-canvas";
import { RangeForm } from "./range-form";

const NONE_HIDDEN: string[] = [];

export function Overview({ chart, rangeText }: { chart: Chart; rangeText: string | null }) {
  const { selection, setRange } = useContext(ReportContext);
  const { range } = selection;
  const [showsData, setShowsData] = useState(false);
  return (
    <section class={showsData ? "overview tall" : "overview"} aria-label="Overview">
      <div class="overview-heading">
        <h2>
          {chart.title} <span class="hint">{chart.description}</span>
        </h2>
        <output class={range ? undefined : "hint"}>{range ? rangeText : "Drag here to choose a range"}</output>
        <RangeForm duration={chart.x.max} onRange={setRange} />
        <DataButton chart={chart} isShown={showsData} onClick={() => setShowsData(!showsData)} />
        <ChartExport id={chart.id} title={chart.title} chart={() => chart} hidden={NONE_HIDDEN} />
      </div>
      <PlotCanvas chart={chart} compact hidden={NONE_HIDDEN} marked={range} showsSummary={showsData} />
      {showsData && <ChartData chart={chart} />}
    </section>
  );
}
