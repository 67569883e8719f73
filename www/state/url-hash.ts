// The URL's hash: the range, the section and the sorts. It holds no text from the trace, so a link leaks no name.

import type { NamedFile } from "../client/list-files";
import { NOTHING_CHOSEN, type Selection } from "./selection";

const TIME = /^\d{1,18}$/;

/** The total size identifies a trace without naming it. */
export const totalSize = (files: NamedFile[]) => files.reduce((sum, { blob }) => sum + blob.size, 0);

export function urlOf({ section, range, tables }: Selection, size: number): string {
  const fields = new URLSearchParams({
    ...(range && { from: range.from_ns, to: range.to_ns }),
  });
  for (const [table, { sort }] of Object.entries(tables)) {
    if (sort) fields.append("sort", [table, sort.column, sort.descending ? "down" : "up"].join("-"));
  }
  const start = new URLSearchParams({ size: `${size}`, section });
  const hash = section || fields.size > 0 ? `#${[start, fields].filter((part) => part.size > 0).join("&")}` : "";
  return location.href.replace(/(#.*)?$/, hash);
}

/** The hash's fields, if it was made for a trace of this size. */
function fieldsFor(size: number) {
  const fields = new URLSearchParams(location.hash.slice(1));
  return fields.get("size") === `${size}` ? fields : undefined;
}

export function clearUrlHash(size: number) {
  if (fieldsFor(size)) history.replaceState(null, "", urlOf(NOTHING_CHOSEN, size));
}

export function selectionInUrlHash(size: number): Selection {
  const fields = fieldsFor(size);
  if (!fields) return NOTHING_CHOSEN;
  const [from_ns, to_ns] = [fields.get("from") ?? "", fields.get("to") ?? ""];
  const sorts = fields.getAll("sort").map((sort) => {
    const [table, column = "", direction] = sort.split("-");
    return [table, { sort: { column, descending: direction === "down" } }];
  });
  return {
    ...NOTHING_CHOSEN,
    // Links of release 0.1.0 name no section if they show the trace's own topic.
    section: fields.get("section") ?? "after-summary",
    range: TIME.test(from_ns) && TIME.test(to_ns) && Number(from_ns) < Number(to_ns) ? { from_ns, to_ns } : null,
    tables: Object.fromEntries(sorts),
  };
}
