import { usePopup } from "../state/use-popup";
import { parseTime, type Range } from "../wasm/tracedrop";

interface Props {
  /** The trace's duration in nanoseconds. */
  duration: number;
  onRange(range: Range): void;
}

/** A form to type a range. An empty field means the trace's start or end. */
export function RangeForm({ duration, onRange }: Props) {
  const { popup, close } = usePopup();
  const end = BigInt(Math.ceil(duration));

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const [from, to] = event.currentTarget.querySelectorAll("input");
    if (!from || !to) return;
    const [first, last] = [timeIn(from, 0n), timeIn(to, end)];
    if (first === undefined || last === undefined) return;
    if (first >= end) return refuse(from, "This is past the end of the trace.");
    if (first >= last) return refuse(to, "This must be later than From.");
    onRange({ from_ns: `${first}`, to_ns: `${last < end ? last : end}` });
    close();
  }

  const forget = ({ currentTarget }: { currentTarget: HTMLFormElement }) => {
    for (const field of currentTarget.querySelectorAll("input")) field.setCustomValidity("");
  };

  return (
    <details ref={popup} class="menu">
      <summary>Type a range</summary>
      <form onSubmit={submit} onInput={forget}>
        <label>
          From <input placeholder="the start, or 1.5s" />
        </label>
        <label>
          To <input placeholder="the end, or 250ms" />
        </label>
        <button type="submit">Choose</button>
      </form>
    </details>
  );
}

function timeIn(field: HTMLInputElement, ifEmpty: bigint): bigint | undefined {
  try {
    return field.value.trim() ? parseTime(field.value) : ifEmpty;
  } catch (error) {
    return refuse(field, `This is not a time: ${(error as Error).message}.`);
  }
}

function refuse(field: HTMLInputElement, cause: string): undefined {
  field.setCustomValidity(cause);
  field.reportValidity();
}
