// A chart whose lanes scroll. It redraws the bars that it has in the next frame, and the worker then sends sharper bars.

import { useContext, useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import { scrollRange } from "../state/scroll-range";
import { useCanvasSize } from "../state/use-canvas-size";
import { type Point, usePointer } from "../state/use-pointer";
import { ThemeContext } from "../state/use-theme";
import { Plot, type TimelineView } from "../wasm/tracedrop";
import { ChartExport } from "./export-menu";
import { Tooltip } from "./tooltip";
import { TrackLabels } from "./track-labels";

/** Lanes are asked for in steps of this many, with a step to spare on each side. */
const LANE_STEP = 6;

export function TimelineBlock({ timeline }: { timeline: TimelineView }) {
  const { selection, duration, follow, showLanes } = useContext(ReportContext);
  const { id, title, hint, x, scrolling, chart_json } = timeline;
  const { pinned, first, total, labels, focus, area } = scrolling;
  const scroller = useRef<HTMLDivElement>(null);
  const holder = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useContext(ThemeContext);
  const { width, pixelRatio } = useCanvasSize(holder);
  const { height } = useCanvasSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);

  const plot = useMemo(
    () => Plot.ofJson(chart_json, { width, height, pixel_ratio: pixelRatio, theme, compact: false, hidden: [] }),
    [chart_json, width, height, pixelRatio, theme],
  );
  useLayoutEffect(() => () => plot.free(), [plot]);

  const summary = useMemo(() => plot.summary(), [plot]);
  const [frame, laneHeight] = [plot.frame(), Plot.laneHeight()];
  const room = Math.max(Math.floor((frame.bottom - frame.top) / laneHeight) - pinned, 1);
  const lanesOutOfView = Math.max(total - room, 0);
  const { scrollPixels, first: top } = scrollRange(lanesOutOfView, laneHeight, scrollTop);
  const scrollTo = (lane: number) => scroller.current?.scrollTo({ top: (lane / (lanesOutOfView || 1)) * scrollPixels });
  const count = Math.ceil(height / laneHeight) + 3 * LANE_STEP;
  const { range } = selection;
  const end = duration ?? x.max;
  const [from, to] = range ? [Math.min(Number(range.from_ns), end), Math.min(Number(range.to_ns), end)] : [0, end];

  plot.look(from, to, pinned, top - first);
  useLayoutEffect(() => {
    if (canvas.current && width > 0 && height > 0) plot.draw(canvas.current);
  }, [plot, from, to, top, first]);

  useLayoutEffect(() => {
    const wanted = Math.max(Math.floor(top / LANE_STEP) - 1, 0) * LANE_STEP;
    if (height > 0) showLanes({ first: wanted, count });
  }, [top, height]);

  useLayoutEffect(() => {
    if (focus && height > 0 && (focus[1] < top || focus[1] >= top + room)) scrollTo(focus[1] - room / 3);
  }, [focus?.[0], height > 0]);

  function keyAt({ y }: Point) {
    const row = Math.min(Math.max(Math.floor((y - frame.top) / laneHeight), 0), pinned + room);
    const lane = row < pinned ? row : row - pinned + top;
    return labels.findLast((label) => label.is_pinned === row < pinned && label.first <= lane)?.key;
  }

  const { pointer, anchor, inside, valueAt, handlers } = usePointer(canvas, {
    frame,
    rowHeight: laneHeight,
    zoom: "at the pointer",
    onEdge: (direction) => scrollTo(top + direction),
    onClick({ x, y }) {
      const link = plot.hover(x, y)?.link;
      if (link) follow(link);
    },
    onDrag(...ends) {
      const value = [...ends.map((end) => valueAt(end, from, to)), ...ends.map(keyAt)].join("/");
      if (area) follow({ ...area.link, choices: { ...area.link.choices, [area.control]: [value] } });
    },
  });
  const [hover, hintId] = [pointer && !anchor ? plot.hover(pointer.x, pointer.y) : null, useId()];
  const box = (a: Point, b: Point) => ({
    left: `${Math.min(inside(a.x), inside(b.x))}px`,
    top: `${Math.min(a.y, b.y) - 2}px`,
    width: `${Math.abs(inside(a.x) - inside(b.x)) + 1}px`,
    height: `${Math.abs(a.y - b.y) + 4}px`,
  });

  return (
    <>
      <div ref={scroller} class="lanes" data-scroller onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}>
        <div class="lanes-in-view" style={{ height: `${height}px` }}>
          <TrackLabels scrolling={scrolling} top={top} room={room} axisHeight={frame.top} />
          <div ref={holder} class="plot">
            <canvas
              ref={canvas}
              role="img"
              aria-label={`${title}. ${summary}`}
              aria-describedby={hintId}
              class={hover?.link ? "clickable" : "draggable"}
              style={{ width: `${width}px`, height: `${height}px` }}
              tabIndex={0}
              data-is-sharp={from === x.min && to === x.max && top >= first && top + room <= first + count}
              {...handlers}
            />
            {anchor && pointer && <div class="area" style={box(anchor, pointer)} />}
            {pointer && (
              <div
                class="crosshair"
                style={{ left: `${pointer.x}px`, top: `${frame.top}px`, bottom: 0, width: "1px" }}
              />
            )}
            {hover && pointer && (
              <Tooltip hover={hover} x={pointer.x} y={pointer.y + (pointer.y > height - 80 ? -64 : 14)} width={width} />
            )}
          </div>
        </div>
        <div style={{ height: `${scrollPixels}px` }} />
      </div>
      <div class="heading">
        <div>
          <p id={hintId}>{hint}</p>
        </div>
        <ChartExport id={id} title={title} chart={() => JSON.parse(chart_json)} hidden={[]} />
      </div>
    </>
  );
}
