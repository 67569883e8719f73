import { useContext, useState } from "preact/hooks";

import { ThemeContext } from "../state/use-theme";

import { type Chart, seriesColor } from "../wasm/tracedrop";
import { ChartData, DataButton } from "./chart-data";
import { ChartExport } from "./export-menu";
import { Heading } from "./heading";
import { PlotCanvas } from "./plot-canvas";

export function ChartBlock({ chart }: { chart: Chart }) {
  const theme = useContext(ThemeContext);
  const [hidden, setHidden] = useState<string[]>([]);
  const [showsData, setShowsData] = useState(false);
  const toggle = (name: string) =>
    setHidden(hidden.includes(name) ? hidden.filter((other) => other !== name) : [...hidden, name]);
  return (
    <>
      <Heading title={chart.title} description={`${chart.description} ${chart.hint ?? ""}`.trim()}>
        <DataButton chart={chart} isShown={showsData} onClick={() => setShowsData(!showsData)} />
        <ChartExport id={chart.id} title={chart.title} chart={() => chart} hidden={hidden} />
      </Heading>
      <PlotCanvas chart={chart} hidden={hidden} showsSummary={showsData} />
      <ul class="legend" aria-label={`Series of ${chart.title}`}>
        {chart.series.map(({ name, color, dashed, mark }, index) => (
          <li key={index}>
            <button
              type="button"
              aria-pressed={!hidden.includes(name)}
              title={name}
              disabled={mark === "key"}
              onClick={() => toggle(name)}
            >
              <i class={dashed ? "swatch dashed" : "swatch"} style={{ color: seriesColor(theme, color) }} />
              <span>{name}</span>
            </button>
          </li>
        ))}
      </ul>
      {showsData && <ChartData chart={chart} hidden={hidden} />}
    </>
  );
}
