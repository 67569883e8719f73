import type { NamedFile } from "../client/list-files";

const PARTS = 40;
const TASKS_PER_PART = 400;

/** One thread posts a task, and another thread runs it. These are the events that Chromium and PyTorch write most. */
function task(n: number): string[] {
  const [ts, name] = [100 * n, `"name":"step ${n % 499}"`];
  const on = (thread: number, time: number) => `"pid":1,"tid":${thread + 2 * (n % 3)},"ts":${ts + time}`;
  const flow = `"cat":"toplevel.flow","name":"post","id":${n}`;
  return [
    `{"ph":"X","cat":"cuda_runtime",${name},${on(1, 2)}.5,"dur":${1 + (n % 7)},"args":{"n":1,"correlation":${n}}}`,
    `{"ph":"I","cat":"toplevel",${name},${on(1, 10)},"s":"t","args":{}}`,
    `{"ph":"X","cat":"toplevel",${name},${on(1, 0)},"dur":40,"tdur":30,"args":{"dims":[[${n % 97},3]],"k${n % 5}":"v"}}`,
    `{"ph":"X","cat":"kernel",${name},${on(2, 50)}.25,"dur":${20 + (n % 13)},"args":{"correlation":${n}}}`,
    `{"ph":"f",${flow},${on(2, 51)},"bp":"e"}`,
    `{"ph":"s",${flow},${on(1, 10)}}`,
  ];
}

/** A synthetic trace with just enough events for the loops that read and sum them to count as hot. */
export function warmUpTrace(): NamedFile {
  // Each part becomes a blob at once, so the text is never held whole.
  const part = (_: unknown, index: number) =>
    new Blob([`${Array.from({ length: TASKS_PER_PART }, (_, n) => task(index * TASKS_PER_PART + n))},`]);
  return { name: "warm-up", blob: new Blob(["[", ...Array.from({ length: PARTS }, part), "{}]"]) };
}
