import { useContext, useRef } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import { useRovingFocus } from "../state/use-roving-focus";
import { Plot, type Scrolling, type TrackLabel } from "../wasm/tracedrop";

interface Props {
  scrolling: Scrolling;
  /** The first lane in view, and how many lanes fit, both without the pinned lanes. */
  top: number;
  room: number;
  axisHeight: number;
}

/** The names of a timeline's tracks. A name stays in view as long as any lane of its track does. */
export function TrackLabels({ scrolling: { labels, pinned }, top, room, axisHeight }: Props) {
  const { follow } = useContext(ReportContext);
  const list = useRef<HTMLUListElement>(null);
  const roving = useRovingFocus(list, "li");
  const isInView = ({ is_pinned, first, count }: TrackLabel) =>
    is_pinned || (first + count > top && first <= top + room);
  const rowOf = ({ is_pinned, first }: TrackLabel) => (is_pinned ? first : pinned + Math.max(first - top, 0));
  return (
    <ul ref={list} class="track-labels" aria-label="Tracks" {...roving}>
      {labels.filter(isInView).map((label) => {
        const { name, key, is_heading, is_pinned, is_collapsed, toggle, pin } = label;
        return (
          <li
            key={`${key} ${is_heading}`}
            class={is_heading ? "group" : is_pinned ? "pinned" : undefined}
            style={{ top: `${axisHeight + rowOf(label) * Plot.laneHeight() - 1}px` }}
            title={name}
          >
            {toggle ? (
              <button type="button" class="name" aria-expanded={!is_collapsed} onClick={() => follow(toggle)}>
                {name}
              </button>
            ) : (
              <span class="name">{name}</span>
            )}
            {pin && (
              <button
                type="button"
                class="pin"
                aria-label={`${is_pinned ? "Unpin" : "Pin"} ${name}`}
                onClick={() => follow(pin)}
              >
                {is_pinned ? "Unpin" : "Pin"}
              </button>
            )}
          </li>
        );
      })}
    </ul>
  );
}
