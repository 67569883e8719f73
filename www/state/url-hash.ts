// The URL's hash: the range, the section, the sorts and the choices. It holds no text from the trace.

import type { NamedFile } from "../client/list-files";
import { NOTHING_CHOSEN, type Selection } from "./selection";
import type { Files } from "./use-trace";

const TIME = /^\d{1,18}$/;

/** The total size identifies a trace without naming it. */
export const totalSize = (files: NamedFile[]) => files.reduce((sum, { blob }) => sum + blob.size, 0);

const sizesOf = ({ files, comparedFiles }: Files) => ({
  size: `${totalSize(files)}`,
  ...(comparedFiles.length > 0 && { with: `${totalSize(comparedFiles)}` }),
});

/** `choices` are those that the engine has found to be free of text from the trace. */
export function urlOf({ section, range, tables }: Selection, choices: Selection["choices"], files: Files): string {
  const fields = new URLSearchParams({ ...(range && { from: range.from_ns, to: range.to_ns }) });
  for (const [table, { sort }] of Object.entries(tables)) {
    if (sort) fields.append("sort", [table, sort.column, sort.descending ? "down" : "up"].join("-"));
  }
  for (const [control, values] of Object.entries(choices)) {
    for (const value of values) fields.append("set", `${control}~${value}`);
  }
  const start = new URLSearchParams({ ...sizesOf(files), section });
  const hash = section || fields.size > 0 ? `#${[start, fields].filter((part) => part.size > 0).join("&")}` : "";
  return location.href.replace(/(#.*)?$/, hash.replaceAll("%2F", "/").replaceAll("%7E", "~"));
}

/** The sizes of the files that the address waits for, if it is a link. */
export function awaitedSizes(): number[] {
  const fields = new URLSearchParams(location.hash.slice(1));
  return [fields.get("size"), fields.get("with")].filter((size) => TIME.test(size ?? "")).map(Number);
}

export function clearUrlHash(files: Files) {
  if (selectionIn(location.hash, files)) history.replaceState(null, "", urlOf(NOTHING_CHOSEN, {}, files));
}

/** What a hash has chosen, if it was made for files of these sizes. */
export function selectionIn(hash: string, files: Files): Selection | undefined {
  // Asking for the sizes of many files blocks the page, so only a link may cost that.
  if (!hash) return undefined;
  const [fields, sizes] = [new URLSearchParams(hash.slice(1)), sizesOf(files)];
  if (fields.get("size") !== sizes.size || fields.get("with") !== (sizes.with ?? null)) return undefined;
  const [from_ns, to_ns] = [fields.get("from") ?? "", fields.get("to") ?? ""];
  const sorts = fields.getAll("sort").map((sort) => {
    const [table, column = "", direction] = sort.split("-");
    return [table, { sort: { column, descending: direction === "down" } }];
  });
  const choices = new Map<string, string[]>();
  for (const [control = "", value = ""] of fields.getAll("set").map((choice) => choice.split("~")))
    choices.set(control, [...(choices.get(control) ?? []), value]);
  return {
    ...NOTHING_CHOSEN,
    // Links of release 0.1.0 name no section if they show the trace's own topic.
    section: fields.get("section") ?? "after-summary",
    range: TIME.test(from_ns) && TIME.test(to_ns) && Number(from_ns) < Number(to_ns) ? { from_ns, to_ns } : null,
    choices: Object.fromEntries(choices),
    tables: Object.fromEntries(sorts),
  };
}
