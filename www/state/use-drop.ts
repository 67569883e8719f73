import { useEffect, useRef, useState } from "preact/hooks";
import { droppedFiles, type NamedFile } from "../client/list-files";

export type Half = "left" | "right";

/** Takes files that are dropped anywhere on the page. Returns the half that some are being dragged over. */
export function useDrop(onDrop: (files: Promise<NamedFile[]>, half: Half) => void): Half | undefined {
  const [over, setOver] = useState<Half>();
  const latest = useRef(onDrop);
  latest.current = onDrop;
  useEffect(() => {
    const listeners = new AbortController();
    const on = (type: "dragover" | "dragleave" | "drop", handle: (event: DragEvent, files: DataTransfer) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle(event, event.dataTransfer);
      };
      window.addEventListener(type, listener, listeners);
    };
    const halfOf = ({ clientX }: DragEvent): Half => (clientX < window.innerWidth / 2 ? "left" : "right");
    on("dragover", (event) => setOver(halfOf(event)));
    on("dragleave", (event) => setOver(event.relatedTarget ? halfOf(event) : undefined));
    on("drop", (event, files) => {
      setOver(undefined);
      latest.current(droppedFiles(files), halfOf(event));
    });
    return () => listeners.abort();
  }, []);
  return over;
}
