import type { NamedFile } from "../client/list-files";

const EVENTS = 160_000;

/** A synthetic trace with just enough events for the loops that read and sum them to count as hot. */
export function warmUpTrace(): NamedFile {
  const event = (_: unknown, n: number) =>
    `{"ph":"X","name":"step ${n % 499}","pid":1,"tid":${(n >> 4) % 4},"ts":${(n ^ 1) * 10}.5,"dur":${n % 2 ? 19 : (n % 7) + 1},"args":{"n":${n}}}`;
  return { name: "warm-up", blob: new Blob([`[${Array.from({ length: EVENTS }, event)}]`]) };
}
