import { useEffect, useState } from "preact/hooks";
import { droppedFiles, type NamedFile } from "../files";

/** Takes files that are dropped anywhere on the page. Returns whether some are being dragged over it. */
export function useDrop(onDrop: (files: Promise<NamedFile[]>) => void): boolean {
  const [isOver, setOver] = useState(false);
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
    on("dragover", () => setOver(true));
    on("dragleave", (event) => setOver(event.relatedTarget !== null));
    on("drop", (_, files) => {
      setOver(false);
      onDrop(droppedFiles(files));
    });
    return () => listeners.abort();
  }, []);
  return isOver;
}
