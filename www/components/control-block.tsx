import { useEffect, useRef } from "preact/hooks";
import type { Control } from "../wasm/tracedrop";

interface Props {
  control: Control;
  /** The latest choices, which may be newer than `control`. */
  choices: Record<string, string[]>;
  onChoose(id: string, values: string[]): void;
}

export function ControlBlock(props: Props) {
  return props.control.control === "one" ? <ChooseOne {...props} /> : <ChooseSeveral {...props} />;
}

function ChooseOne({ control: { id, title, options, chosen }, choices, onChoose }: Props) {
  const latest = options.find(({ value }) => value === choices[id]?.[0])?.value ?? chosen[0];
  return (
    <>
      <label for={id}>{title}</label>
      <select id={id} value={latest} onChange={(event) => onChoose(id, [event.currentTarget.value])}>
        {options.map(({ value, label, hint }) => (
          <option key={value} value={value}>
            {hint ? `${label} (${hint})` : label}
          </option>
        ))}
      </select>
    </>
  );
}

function ChooseSeveral({ control, choices, onChoose }: Props) {
  const { id, title, options, unlisted, placeholder } = control;
  const chosen = choices[id] ?? control.chosen;
  const menu = useRef<HTMLDetailsElement>(null);
  const toggle = (value: string) =>
    onChoose(id, chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value]);
  const only = chosen.length === 1 && options.find(({ value }) => value === chosen[0])?.label;

  useEffect(() => {
    const listeners = new AbortController();
    const close = () => menu.current?.removeAttribute("open");
    window.addEventListener(
      "pointerdown",
      ({ target }) => menu.current?.contains(target as Node) || close(),
      listeners,
    );
    window.addEventListener("keydown", ({ key }) => key === "Escape" && close(), listeners);
    return () => listeners.abort();
  }, []);

  return (
    <details ref={menu} class="several">
      <summary>
        {title} <span>{chosen.length === 0 ? placeholder : only || `${chosen.length} chosen`}</span>
      </summary>
      <fieldset aria-label={title}>
        <div class="search">
          <input
            type="search"
            aria-label={`Search ${title}`}
            placeholder="Search"
            value={choices[`${id}.search`]?.[0] ?? ""}
            onInput={(event) => onChoose(`${id}.search`, [event.currentTarget.value])}
          />
          <button type="button" disabled={chosen.length === 0} onClick={() => onChoose(id, [])}>
            Clear
          </button>
        </div>
        <div class="options">
          {options.map(({ value, label, hint }) => (
            <label key={value} title={label}>
              <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} />
              <span>{label}</span>
              <small>{hint}</small>
            </label>
          ))}
          {options.length === 0 && <p>Nothing matches.</p>}
          {unlisted > 0 && <p>Search to reach {unlisted.toLocaleString("en")} more.</p>}
        </div>
      </fieldset>
    </details>
  );
}
