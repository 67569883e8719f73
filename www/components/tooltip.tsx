import type { Hover } from "../wasm/tracedrop";

/** The tooltip stands on the side of the pointer that has more room. */
export function Tooltip({ hover, x, y, width }: { hover: Hover; x: number; y: number; width: number }) {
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
