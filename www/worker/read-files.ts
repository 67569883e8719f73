// Hands files to the importers, each in the fastest way that it allows.

import type { Remote } from "comlink";
import type { NamedFile } from "../client/list-files";
import { LoadSession } from "../wasm/tracedrop";
import { packedSource, plainSource } from "./chunk-sources";
import type { HelperService } from "./helper-worker";
import { Prefetcher } from "./prefetcher";
import { pushAll } from "./push-chunks";
import { readAhead } from "./read-ahead";

const BATCHES_AHEAD_PER_HELPER = 2;
const MAX_FILES_PER_BATCH = 64;

type OnRead = (bytes: number) => void;
type Helpers = Remote<HelperService>[];

const isSmall = ({ blob }: NamedFile) => blob.size <= LoadSession.largestSmallFile();

export async function readFiles(
  loadSession: LoadSession,
  files: AsyncIterable<NamedFile>,
  fileCount: number,
  helpers: Helpers,
  onRead: OnRead,
) {
  const batches = inBatches(files);
  let [turn, readCount] = [0, 0];
  async function parseAhead() {
    const helper = helpers[turn++ % helpers.length];
    const { value: batch } = await batches.next();
    if (!batch?.every(isSmall) || fileCount === 1) return { batch };
    const [sizes, blobs] = [batch.map(({ name, blob }) => ({ name, size: blob.size })), batch.map(({ blob }) => blob)];
    return { batch, parsedFiles: await helper?.parseSmall(sizes, new Blob(blobs)) };
  }
  const ahead = Array.from({ length: Math.max(1, helpers.length * BATCHES_AHEAD_PER_HELPER) }, parseAhead);

  while (readCount < fileCount) {
    ahead.push(parseAhead());
    const { batch = [], parsedFiles } = (await ahead.shift()) ?? {};
    for (const [position, file] of batch.entries()) {
      if (readCount++ > 0 && !loadSession.admits(file.name)) return;
      const parsedFile = parsedFiles?.[position];
      if (parsedFile) {
        loadSession.begin(file.name, file.blob, onRead, 0);
        loadSession.push(parsedFile.chunk, parsedFile.parsed);
        loadSession.end();
        onRead(file.blob.size);
      } else if (isSmall(file)) {
        loadSession.read(file.name, file.blob, onRead);
      } else if (!(await pushLarge(loadSession, file, helpers, onRead))) {
        if (!LoadSession.isReadLater(file.blob, () => {})) await readAhead(file.blob);
        loadSession.read(file.name, file.blob, onRead);
      }
    }
  }
}

/** Reads the files that have waited for the rest of their sets. */
export async function readSets(loadSession: LoadSession, helpers: Helpers) {
  const prefetcher = new Prefetcher(helpers);
  while (loadSession.readOn(prefetcher)) await prefetcher.catchUp();
}

/** Neighbours that together are no larger than a small file share a batch. */
async function* inBatches(files: AsyncIterable<NamedFile>): AsyncGenerator<NamedFile[], undefined> {
  let batch: NamedFile[] = [];
  let bytes = 0;
  for await (const file of files) {
    bytes += file.blob.size;
    if (batch.length >= MAX_FILES_PER_BATCH || (batch.length > 0 && bytes > LoadSession.largestSmallFile())) {
      yield batch;
      [batch, bytes] = [[], file.blob.size];
    }
    batch.push(file);
  }
  yield batch;
}

/** Returns `false` for an archive, or if the helpers could not read the file. The loader must then read it itself. */
async function pushLarge(
  loadSession: LoadSession,
  file: NamedFile,
  helpers: Helpers,
  onRead: OnRead,
): Promise<boolean> {
  const source = (await plainSource(file, helpers)) ?? (await packedSource(file, helpers));
  if (!source) return false;
  let reportedBytes = 0;
  loadSession.begin(file.name, file.blob, onRead, source.parserCount);
  const isRead = await pushAll(loadSession, source, (bytes) => {
    reportedBytes += bytes;
    onRead(bytes);
  });
  if (!isRead) {
    loadSession.abandon();
    onRead(-reportedBytes);
  }
  return isRead;
}
