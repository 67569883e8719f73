import type { Chart, Range } from "../wasm/tracedrop";
import { PlotCanvas } from "./plot-canvas";

interface Props {
  chart: Chart;
  range: Range | null;
  /** The range in words. */
  text: string | null;
  onRange(range: Range | null): void;
}

const NONE_HIDDEN: string[] = [];

export function Overview({ chart, range, text, onRange }: Props) {
  return (
    <section class="overview" aria-label="Overview">
      <div class="overview-heading">
        <h2>
          {chart.title} <span class="hint">{chart.description}</span>
        </h2>
        {range ? (
          <span>
            <output>{text}</output>
            <button type="button" class="clear" onClick={() => onRange(null)}>
              Clear range
            </button>
          </span>
        ) : (
          <span class="hint">Drag on a chart to choose a range; every section follows</span>
        )}
      </div>
      <PlotCanvas chart={chart} compact hidden={NONE_HIDDEN} marked={range} onRange={onRange} />
    </section>
  );
}
