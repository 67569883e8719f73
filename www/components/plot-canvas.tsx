// The canvas that Rust draws on, and what the pointer does above it. The arrow keys move a pointer too.

import { useContext, useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import { useCanvasSize } from "../state/use-canvas-size";
import { useListener } from "../state/use-listener";
import { ThemeContext } from "../state/use-theme";
import { type Movement, movementOfKey, movementOfWheel } from "../state/zoom";
import { type Chart, type Hover, Plot, type Range } from "../wasm/tracedrop";

interface Props {
  chart: Chart;
  hidden: string[];
  compact?: boolean;
  /** Whether the summary is visible. Screen readers always get the summary. */
  showsSummary: boolean;
  /** A range to show as chosen. A click then clears it. */
  marked?: Range | null;
}

const MIN_DRAG_PIXELS = 4;
const STEPS_ACROSS = 50;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function PlotCanvas({ chart, hidden, compact = false, showsSummary, marked }: Props) {
  const { setRange, move, follow } = useContext(ReportContext);
  const holder = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useContext(ThemeContext);
  const { width, pixelRatio } = useCanvasSize(holder);
  const [pointer, setPointer] = useState<{ x: number; y: number }>();
  const [anchor, setAnchor] = useState<number>();

  const plot = useMemo(
    () => new Plot(chart, { width, pixel_ratio: pixelRatio, theme, compact, hidden }),
    [chart, width, pixelRatio, theme, compact, hidden],
  );
  useLayoutEffect(() => {
    if (canvas.current && width > 0) plot.draw(canvas.current);
    return () => plot.free();
  }, [plot]);

  const [summary, summaryId] = [useMemo(() => plot.summary(), [plot]), useId()];
  const { left, right, top, bottom, height } = plot.frame();
  const { min, max, is_trace_time } = chart.x;
  const inside = (x: number) => Math.min(Math.max(x, left), right);
  const timeAt = (x: number) => BigInt(Math.round(min + ((inside(x) - left) / (right - left)) * (max - min)));
  const pixelOf = (time: string) => left + ((Number(time) - min) / (max - min)) * (right - left);
  const position = (event: PointerEvent) => {
    const box = canvas.current?.getBoundingClientRect() ?? new DOMRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  };

  function press(event: PointerEvent) {
    if (event.button !== 0) return;
    canvas.current?.setPointerCapture(event.pointerId);
    setAnchor(position(event).x);
  }

  function release({ x, y }: { x: number; y: number }, anchor: number) {
    setAnchor(undefined);
    const [from, to] = [timeAt(Math.min(anchor, x)), timeAt(Math.max(anchor, x))];
    const link = plot.hover(x, y)?.link;
    if (Math.abs(x - anchor) >= MIN_DRAG_PIXELS)
      is_trace_time && from < to && setRange({ from_ns: `${from}`, to_ns: `${to}` });
    else if (link) follow(link);
    else if (marked) setRange(null);
  }

  function steer(event: KeyboardEvent) {
    const rows = chart.boxes.length || chart.lanes.length || 10;
    const [across, down] = [(right - left) / STEPS_ACROSS, (bottom - top) / rows];
    const { x, y } = pointer ?? { x: left, y: top + down / 2 };
    const [dx, dy] = ARROWS[event.key] ?? [];
    if (event.key === "Escape") return leave();
    if (event.key === "Enter") return release({ x, y }, anchor ?? x);
    if (dx === undefined || dy === undefined || event.altKey) return;
    event.preventDefault();
    setAnchor(event.shiftKey ? (anchor ?? x) : undefined);
    setPointer({ x: inside(x + dx * across), y: Math.min(Math.max(y + dy * down, top + down / 2), bottom - down / 2) });
  }

  function leave() {
    setPointer(undefined);
    setAnchor(undefined);
  }

  const pointed = pointer && !compact ? (inside(pointer.x) - left) / (right - left) : 0.5;
  function applyMovement(event: Event, movement: Movement | undefined) {
    if (!movement || !is_trace_time) return;
    event.preventDefault();
    move(movement);
  }

  useListener("keydown", (event) => {
    const isAimedAt =
      document.activeElement === canvas.current || (pointer && !(event.target instanceof HTMLInputElement));
    if (isAimedAt) applyMovement(event, movementOfKey(event, pointed));
  });

  const dragged = is_trace_time && anchor !== undefined && pointer && [inside(anchor), inside(pointer.x)];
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
        onKeyDown={steer}
        onBlur={leave}
        onWheel={(event) => applyMovement(event, movementOfWheel(event, pointed, right - left))}
        onPointerDown={press}
        onPointerMove={(event) => setPointer(position(event))}
        onPointerUp={(event) => anchor !== undefined && release(position(event), anchor)}
        onPointerCancel={() => setAnchor(undefined)}
        onPointerLeave={() => setPointer(undefined)}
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

/** The tooltip stands on the side of the pointer that has more room. */
function Tooltip({ hover, x, y, width }: { hover: Hover; x: number; y: number; width: number }) {
  return (
    <div
      role="tooltip"
      class="tooltip"
      style={{ top: `${y}px`, ...(x < width / 2 ? { left: `${x + 16}px` } : { right: `${width - x + 16}px` }) }}
    >
      <strong>{hover.heading}</strong>
      {hover.rows.map(({ color, name, value }, index) => (
        <div key={index}>
          {color && <i class="swatch" style={{ color }} />}
          <span>{name}</span>
          <b>{value}</b>
        </div>
      ))}
    </div>
  );
}
