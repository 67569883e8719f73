// The canvas that Rust draws a chart on, and what the pointer shows above it.

import { useContext, useId, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import { useCanvasSize } from "../state/use-canvas-size";
import { usePointer } from "../state/use-pointer";
import { ThemeContext } from "../state/use-theme";
import { type Chart, Plot, type Range } from "../wasm/tracedrop";
import { Tooltip } from "./tooltip";

interface Props {
  chart: Chart;
  hidden: string[];
  compact?: boolean;
  /** Whether the summary is visible. Screen readers always get the summary. */
  showsSummary: boolean;
  /** A range to show as chosen. A click then clears it. */
  marked?: Range | null;
}

export function PlotCanvas({ chart, hidden, compact = false, showsSummary, marked }: Props) {
  const { setRange, follow } = useContext(ReportContext);
  const holder = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useContext(ThemeContext);
  const { width, pixelRatio } = useCanvasSize(holder);

  const plot = useMemo(
    () => new Plot(chart, { width, pixel_ratio: pixelRatio, theme, compact, hidden }),
    [chart, width, pixelRatio, theme, compact, hidden],
  );
  useLayoutEffect(() => {
    if (canvas.current && width > 0) plot.draw(canvas.current);
    return () => plot.free();
  }, [plot]);

  const [summary, summaryId] = [useMemo(() => plot.summary(), [plot]), useId()];
  const frame = plot.frame();
  const { left, right, top, bottom, height } = frame;
  const { min, max, is_trace_time } = chart.x;
  const pixelOf = (time: string) => left + ((Number(time) - min) / (max - min)) * (right - left);
  const { pointer, anchor, inside, valueAt, handlers } = usePointer(canvas, {
    frame,
    rowHeight: (bottom - top) / (chart.boxes.length || chart.lanes.length || 10),
    zoom: !is_trace_time ? "none" : compact ? "in the middle" : "at the pointer",
    onClick({ x, y }) {
      const link = plot.hover(x, y)?.link;
      if (link) follow(link);
      else if (marked) setRange(null);
    },
    onDrag(...ends) {
      const [from = 0n, to = 0n] = ends.toSorted((a, b) => a.x - b.x).map((end) => valueAt(end, min, max));
      if (is_trace_time && from < to) setRange({ from_ns: `${from}`, to_ns: `${to}` });
    },
  });

  const dragged = is_trace_time && anchor && pointer && [inside(anchor.x), inside(pointer.x)];
  const band = dragged || (marked && [pixelOf(marked.from_ns), pixelOf(marked.to_ns)]);
  const hover = pointer && plot.hover(pointer.x, pointer.y);
  const column = (from: number, to: number) => ({
    left: `${from}px`,
    width: `${to - from}px`,
    top: `${top}px`,
    height: `${bottom - top}px`,
  });

  return (
    <div ref={holder} class="plot">
      <canvas
        ref={canvas}
        role="img"
        aria-label={`${chart.title}. ${chart.description}`}
        class={hover?.link ? "clickable" : is_trace_time ? "draggable" : undefined}
        style={{ width: `${width}px`, height: `${height}px` }}
        tabIndex={0}
        aria-describedby={summaryId}
        {...handlers}
      />
      <p id={summaryId} class="summary" hidden={!showsSummary}>
        {summary}
      </p>
      {band && (
        <>
          <div class="veil" style={column(left, Math.min(...band))} />
          <div class="veil" style={column(Math.max(...band), right)} />
          <div class="band" style={column(Math.min(...band), Math.max(...band))} />
        </>
      )}
      {hover && <div class="crosshair" style={column(hover.x, hover.x + 1)} />}
      {hover && <Tooltip hover={hover} x={pointer.x} y={chart.lanes.length ? pointer.y + 14 : 8} width={width} />}
    </div>
  );
}
