// Lists the files of a pick or a drop, folders included.

export interface NamedFile {
  /** The path from the folder that was chosen. */
  name: string;
  blob: Blob;
}

type ItemWithHandle = DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle | null> };

/** One more than the engine takes, so that a drop of a whole disk is refused without being listed to its end. */
export const MAX_LISTED_FILES = 100_001;

/**
 * On a page that was opened from disk, Chromium lets a script list a folder only through its handle. A handle hides files
 * whose names have a colon or a final tilde, so there a single folder is better dropped on a folder picker.
 */
export const LISTS_BY_HANDLE = location.protocol === "file:" && "getAsFileSystemHandle" in DataTransferItem.prototype;

export function pickedFiles(files: Iterable<File>): NamedFile[] {
  return Array.from(files, (file) => ({ name: file.webkitRelativePath || file.name, blob: file }));
}

export async function droppedFiles(transfer: DataTransfer): Promise<NamedFile[]> {
  if (!transfer.types.includes("Files"))
    return [{ name: "pasted text", blob: new Blob([transfer.getData("text/plain")]) }];
  // The items are gone after the first await.
  const roots = Array.from(transfer.items, (item: ItemWithHandle) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? { entry, handle: item.getAsFileSystemHandle?.() } : { file: item.getAsFile() };
  });
  const files = pickedFiles(roots.flatMap(({ file }) => file ?? []));
  for (const { entry, handle } of roots) {
    if (!entry) continue;
    const folder = LISTS_BY_HANDLE ? await handle : undefined;
    for await (const file of folder ? walkHandle(folder, folder.name) : walkEntry(entry)) {
      if (files.push(file) >= MAX_LISTED_FILES) return files;
    }
  }
  return files;
}

async function* walkHandle(handle: FileSystemHandle, name: string): AsyncGenerator<NamedFile> {
  if (handle instanceof FileSystemFileHandle) yield { name, blob: await handle.getFile() };
  if (handle instanceof FileSystemDirectoryHandle) {
    for await (const child of handle.values()) yield* walkHandle(child, `${name}/${child.name}`);
  }
}

async function* walkEntry(entry: FileSystemEntry): AsyncGenerator<NamedFile> {
  if (entry.isFile) {
    const blob = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    yield { name: entry.fullPath.slice(1), blob };
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const nextBatch = () => new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await nextBatch(); batch.length > 0; batch = await nextBatch()) {
    for (const child of batch) yield* walkEntry(child);
  }
}
