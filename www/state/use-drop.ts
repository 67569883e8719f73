import { useRef, useState } from "preact/hooks";
import { droppedFiles, type NamedFile } from "../client/list-files";
import { useListener } from "./use-listener";

export type Half = "left" | "right";

const isTextField = (target: EventTarget | null) => target instanceof HTMLInputElement && target.type !== "file";
const isFolderPicker = (target: EventTarget | null) => target instanceof HTMLInputElement && target.webkitdirectory;

/** Takes files or text that are dropped or pasted anywhere. Returns the half that a drag is over. */
export function useDrop(onDrop: (files: Promise<NamedFile[]>, half: Half) => void): Half | undefined {
  const [over, setOver] = useState<Half>();
  const halfOf = ({ clientX }: DragEvent): Half => (clientX < window.innerWidth / 2 ? "left" : "right");
  // A selection that is dragged within the page is no trace.
  const isOwnDrag = useRef(false);
  useListener("dragstart", () => (isOwnDrag.current = true));
  useListener("dragend", () => (isOwnDrag.current = false));
  const ifFiles = (handle: (event: DragEvent, files: DataTransfer) => void) => (event: DragEvent) => {
    const types = event.dataTransfer?.types ?? [];
    const isText = types.includes("text/plain") && !isTextField(event.target) && !isOwnDrag.current;
    if (!event.dataTransfer || !(types.includes("Files") || isText)) return;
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
  useListener("drop", (event) => {
    const [only, other] = event.dataTransfer?.items ?? [];
    const isForPicker = isFolderPicker(event.target) && !other && only?.webkitGetAsEntry()?.isDirectory;
    // The picker takes the folder after this event, and must still be shown then.
    if (isForPicker) setTimeout(() => setOver(undefined));
    else onFiles(event);
  });
  useListener("paste", (event) => {
    if (!event.clipboardData?.types.length || isTextField(event.target)) return;
    event.preventDefault();
    onDrop(droppedFiles(event.clipboardData), "left");
  });
  return over;
}
