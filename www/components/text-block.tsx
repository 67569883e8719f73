import { save } from "../client/save-and-copy";
import type { Preformatted } from "../wasm/tracedrop";
import { CopyButton } from "./copy-button";
import { Heading } from "./heading";

/** Laying out more text would freeze the page. Copy and Save take the whole text. */
const MAX_SHOWN_CHARACTERS = 50_000;

export function TextBlock({ block: { title, text, file_name } }: { block: Preformatted }) {
  return (
    <>
      <Heading title={title}>
        <CopyButton label="Copy" text={text} />
        <button type="button" onClick={() => save(file_name, text)}>
          Save
        </button>
      </Heading>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre tabIndex={0}>
        {text.slice(0, MAX_SHOWN_CHARACTERS)}
        {text.length > MAX_SHOWN_CHARACTERS && "\n… Copy or save to get all of it."}
      </pre>
    </>
  );
}
