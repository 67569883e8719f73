import { useRef } from "preact/hooks";

type Task = () => Promise<void>;

/** Runs one task at a time. Only the latest waiting task is kept, so stale queries never queue. */
export function useLatestTask(): (task: Task) => void {
  const queue = useRef<{ isRunning: boolean; next?: Task }>({ isRunning: false }).current;
  return async (task) => {
    queue.next = task;
    if (queue.isRunning) return;
    queue.isRunning = true;
    while (queue.next) {
      const next = queue.next;
      queue.next = undefined;
      await next();
    }
    queue.isRunning = false;
  };
}
