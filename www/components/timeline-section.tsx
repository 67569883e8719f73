// A timeline, with its tools above it and the details of what is selected beside it.

import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import type { BlockView } from "../wasm/tracedrop";
import { Blocks } from "./blocks";

interface Props {
  blocks: BlockView[];
  aside: BlockView[];
  findingsLine: ComponentChildren;
}

export const isTimeline = ({ kind }: BlockView) => kind === "timeline";

export function TimelineSection({ blocks, aside, findingsLine }: Props) {
  const { follow } = useContext(ReportContext);

  /** Enter in a field of the tools takes their last action, which steps forward. With Shift it takes the first. */
  function step({ key, shiftKey, target }: KeyboardEvent) {
    const link = blocks.flatMap((block) => (block.kind === "note" && block.link) || []).at(shiftKey ? 0 : -1);
    if (key === "Enter" && link && target instanceof HTMLInputElement && !target.closest("details")) follow(link);
  }

  return (
    <>
      <search class="tools" onKeyDown={step}>
        <Blocks blocks={blocks.filter((block) => !isTimeline(block))} />
        {findingsLine}
      </search>
      <div class="split">
        <Blocks blocks={blocks.filter(isTimeline)} />
        {aside.length > 0 && (
          <section class="aside" aria-label="Selection">
            <Blocks blocks={aside} />
          </section>
        )}
      </div>
    </>
  );
}
