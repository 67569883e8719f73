import type { ComponentChildren } from "preact";

type Props = { title: string; description?: string; children?: ComponentChildren };

/** A block's title and description, with its tools on the right. */
export function Heading({ title, description, children }: Props) {
  return (
    <div class="heading">
      <div>
        <h2>{title}</h2>
        {description && <p>{description}</p>}
      </div>
      {children}
    </div>
  );
}
