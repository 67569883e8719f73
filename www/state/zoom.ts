// Zooming and panning, by wheel and by key.

import type { Range } from "../wasm/tracedrop";

/** In shares of the range: the point that stays put, how much longer it gets, and how far it moves right. */
export interface Movement {
  anchor: number;
  factor: number;
  shift: number;
}

const MIN_RANGE_NS = 10;
const KEYS: Record<string, [number, number]> = { w: [2 / 3, 0], s: [3 / 2, 0], a: [1, -0.2], d: [1, 0.2] };

export function movementOfKey({ key, ctrlKey, metaKey, altKey }: KeyboardEvent, anchor: number): Movement | undefined {
  const step = ctrlKey || metaKey || altKey ? undefined : KEYS[key.toLowerCase()];
  return step && { anchor, factor: step[0], shift: step[1] };
}

/** A plain turn of the wheel scrolls the page. A pinch arrives with Ctrl. */
export function movementOfWheel(event: WheelEvent, anchor: number, width: number): Movement | undefined {
  const { deltaX, deltaY, ctrlKey, metaKey, shiftKey } = event;
  if (ctrlKey || metaKey) return { anchor, factor: Math.exp(Math.min(Math.max(deltaY / 100, -0.4), 0.4)), shift: 0 };
  const isSideways = shiftKey || Math.abs(deltaX) > Math.abs(deltaY);
  return isSideways ? { anchor, factor: 1, shift: (deltaX || deltaY) / width } : undefined;
}

/** Moves a range within a trace of the given duration. `null` is the whole trace. */
export function moved(range: Range | null, { anchor, factor, shift }: Movement, duration: number): Range | null {
  const [from, to] = range ? [Number(range.from_ns), Number(range.to_ns)] : [0, duration];
  const length = Math.max((to - from) * factor, MIN_RANGE_NS);
  const start = Math.min(Math.max(from + (to - from) * (anchor + shift) - length * anchor, 0), duration - length);
  const text = (time: number) => `${BigInt(Math.round(time))}`;
  return length < duration ? { from_ns: text(start), to_ns: text(start + length) } : null;
}
