import type { ComponentChildren } from "preact";

/** A block's title and description, with its tools on the right. */
export function Heading({
  title,
  description,
  children,
}: {
  title: string;
  description?: string;
  children?: ComponentChildren;
}) {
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
