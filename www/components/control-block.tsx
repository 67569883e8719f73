import { useContext } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import { usePopup } from "../state/use-popup";
import type { Choice, Control } from "../wasm/tracedrop";

interface Props {
  control: Control;
  /** The latest choices, which may be newer than `control`. */
  choices: Record<string, string[]>;
  onChoose(id: string, values: string[], isTyped?: boolean): void;
}

export function ControlBlock({ control }: { control: Control }) {
  const { selection, select } = useContext(ReportContext);
  const choose = (id: string, values: string[], isTyped = false) =>
    select(({ choices }) => ({ choices: { ...choices, [id]: values } }), isTyped ? id : undefined);
  const Kind = { one: ChooseOne, several: ChooseSeveral, number: Typed, text: Typed }[control.control];
  return <Kind control={control} choices={selection.choices} onChoose={choose} />;
}

const NUMBER = /^\s*\d*[.,]?\d*\s*%?\s*$/;

function Typed({ control: { id, title, control, placeholder }, choices, onChoose }: Props) {
  const value = choices[id]?.[0] ?? "";
  const isInvalid = control === "number" && !NUMBER.test(value);
  return (
    <>
      <label for={id}>{title}</label>
      <input
        id={id}
        type="search"
        inputMode={control === "number" ? "decimal" : undefined}
        class={control}
        placeholder={placeholder}
        value={value}
        aria-invalid={isInvalid}
        onInput={(event) => onChoose(id, [event.currentTarget.value], true)}
      />
      {isInvalid && <output class="marked">This is not a number.</output>}
    </>
  );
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
  const chosen = choices[id]?.filter(Boolean) ?? control.chosen;
  const { popup } = usePopup();
  const isChosen = ({ value }: Choice) => chosen.includes(value);
  /** Chooses the options, or clears them if all are chosen already. */
  const toggle = (some: Choice[]) => {
    const others = chosen.filter((value) => !some.some((choice) => choice.value === value));
    onChoose(id, some.every(isChosen) ? others : [...others, ...some.map(({ value }) => value)]);
  };
  const only = chosen.length === 1 && options.find(isChosen);
  const branches = new Map<string, Choice[]>();
  for (const option of options) branches.set(option.group, [...(branches.get(option.group) ?? []), option]);

  const leaf = (choice: Choice) => (
    <label key={choice.value} title={choice.label}>
      <input type="checkbox" checked={isChosen(choice)} onChange={() => toggle([choice])} />
      <span>{choice.label}</span>
      <small>{choice.hint}</small>
    </label>
  );
  const branch = (group: string, leaves: Choice[]) => (
    <fieldset key={group} class="branch" aria-label={group}>
      <label title={group}>
        <input
          type="checkbox"
          checked={leaves.every(isChosen)}
          indeterminate={leaves.some(isChosen) && !leaves.every(isChosen)}
          onChange={() => toggle(leaves)}
        />
        <span>{group}</span>
      </label>
      {leaves.map(leaf)}
    </fieldset>
  );

  return (
    <details ref={popup} class="several">
      <summary>
        {title}{" "}
        <span>
          {chosen.length === 0 ? placeholder : only ? `${only.group} ${only.label}` : `${chosen.length} chosen`}
        </span>
      </summary>
      <fieldset aria-label={title}>
        <div class="search">
          <input
            type="search"
            aria-label={`Search ${title}`}
            placeholder="Search"
            value={choices[`${id}.search`]?.[0] ?? ""}
            onInput={(event) => onChoose(`${id}.search`, [event.currentTarget.value], true)}
          />
          <button type="button" disabled={chosen.length === 0} onClick={() => onChoose(id, [])}>
            Clear
          </button>
        </div>
        <div class="options">
          {[...branches].map(([group, leaves]) => (group ? branch(group, leaves) : leaves.map(leaf)))}
          {options.length === 0 && <p>Nothing matches.</p>}
          {unlisted > 0 && <p>Search to reach {unlisted.toLocaleString("en")} more.</p>}
        </div>
      </fieldset>
    </details>
  );
}
