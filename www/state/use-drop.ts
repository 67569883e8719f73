import { useState } from "preact/hooks";
import { droppedFiles, type NamedFile } from "../client/list-files";
import { useListener } from "./use-listener";

export type Half = "left" | "right";

/** Takes files that are dropped anywhere on the page. Returns the half that some are being dragged over. */
export function useDrop(onDrop: (files: Promise<NamedFile[]>, half: Half) => void): Half | undefined {
  const [over, setOver] = useState<Half>();
  const halfOf = ({ clientX }: DragEvent): Half => (clientX < window.innerWidth / 2 ? "left" : "right");
  const ifFiles = (handle: (event: DragEvent, files: DataTransfer) => void) => (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    handle(event, event.dataTransfer);
  };
  const onOver = ifFiles((event) => setOver(halfOf(event)));
  const onLeave = ifFiles((event) => setOver(event.relatedTarget ? halfOf(event) : undefined));
  const onFiles = ifFiles((event, files) => {
    setOver(undefined);
    onDrop(droppedFiles(files), halfOf(event));
  });
  useListener("dragover", onOver);
  useListener("dragleave", onLeave);
  useListener("drop", onFiles);
  return over;
}
