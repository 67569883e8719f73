// The pointer over a chart: hovering, dragging, clicking and zooming. The arrow keys move a pointer too.

import type { RefObject } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Frame } from "../wasm/tracedrop";
import { ReportContext } from "./report-context";
import { useListener } from "./use-listener";
import { type Movement, movementOfKey, movementOfWheel } from "./zoom";

export interface Point {
  x: number;
  y: number;
}

interface Options {
  frame: Frame;
  /** How far the up and down arrows move the pointer, in pixels. */
  rowHeight: number;
  /** Where zooming keeps its place. It is `none` for a chart that does not follow the trace's time. */
  zoom: "at the pointer" | "in the middle" | "none";
  onClick(point: Point): void;
  onDrag(from: Point, to: Point): void;
  /** Called when an arrow key would take the pointer past the top or the bottom. */
  onEdge?(direction: number): void;
}

const MIN_DRAG_PIXELS = 4;
const STEPS_ACROSS = 50;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function usePointer(canvas: RefObject<HTMLCanvasElement | null>, options: Options) {
  const { move } = useContext(ReportContext);
  const { frame, rowHeight, zoom, onClick, onDrag, onEdge } = options;
  const { left, right, top, bottom } = frame;
  const [pointer, setPointer] = useState<Point>();
  const [anchor, setAnchor] = useState<Point>();
  const inside = (x: number) => Math.min(Math.max(x, left), right);
  const position = (event: MouseEvent) => {
    const box = canvas.current?.getBoundingClientRect() ?? new DOMRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  };

  function release(point: Point, anchor: Point) {
    setAnchor(undefined);
    if (Math.abs(point.x - anchor.x) >= MIN_DRAG_PIXELS) onDrag(anchor, point);
    else onClick(point);
  }

  function leave() {
    setPointer(undefined);
    setAnchor(undefined);
  }

  function steer(event: KeyboardEvent) {
    const point = pointer ?? { x: left, y: top + rowHeight / 2 };
    const [dx, dy] = ARROWS[event.key] ?? [];
    if (event.key === "Escape") return leave();
    if (event.key === "Enter") return release(point, anchor ?? point);
    if (dx === undefined || dy === undefined || event.altKey) return;
    event.preventDefault();
    setAnchor(event.shiftKey ? (anchor ?? point) : undefined);
    const y = point.y + dy * rowHeight;
    if (y < top || y >= bottom) onEdge?.(dy);
    setPointer({ x: inside(point.x + (dx * (right - left)) / STEPS_ACROSS), y: y < top || y >= bottom ? point.y : y });
  }

  const shareAt = (point: Point | undefined) =>
    point && zoom === "at the pointer" ? (inside(point.x) - left) / (right - left) : 0.5;
  function apply(event: Event, movement: Movement | undefined) {
    if (!movement || zoom === "none") return;
    event.preventDefault();
    move(movement);
  }

  useListener("keydown", (event) => {
    const isAimedAt =
      document.activeElement === canvas.current || (pointer && !(event.target instanceof HTMLInputElement));
    if (isAimedAt) apply(event, movementOfKey(event, shareAt(pointer)));
  });

  const handlers = {
    onKeyDown: steer,
    onBlur: leave,
    onWheel: (event: WheelEvent) => apply(event, movementOfWheel(event, shareAt(position(event)), right - left)),
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      canvas.current?.setPointerCapture(event.pointerId);
      setAnchor(position(event));
    },
    onPointerMove: (event: PointerEvent) => setPointer(position(event)),
    onPointerUp: (event: PointerEvent) => anchor && release(position(event), anchor),
    onPointerCancel: () => setAnchor(undefined),
    onPointerLeave: () => setPointer(undefined),
  };
  /** The value on an axis from `min` to `max` that lies under a point. */
  const valueAt = ({ x }: Point, min: number, max: number) =>
    BigInt(Math.round(min + ((inside(x) - left) / (right - left)) * (max - min)));
  return { pointer, anchor, inside, valueAt, handlers };
}
