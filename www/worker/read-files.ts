// Hands files to the importers, each in the fastest way that it allows.

import type { NamedFile } from "../client/list-files";
import { LoadSession } from "../wasm/tracedrop";
import { packedSource, plainSource } from "./chunk-sources";
import { pushAll } from "./push-chunks";
import { readAhead } from "./read-ahead";
import type { WorkerPool } from "./worker-pool";

const FILES_AHEAD_PER_HELPER = 8;

type OnRead = (bytes: number) => void;

export async function readFiles(loadSession: LoadSession, files: NamedFile[], pool: WorkerPool, onRead: OnRead) {
  const { helpers } = pool;
  const isSmall = ({ blob }: NamedFile) => blob.size <= LoadSession.largestSmallFile();
  const parseAhead = (file: NamedFile | undefined, index: number) =>
    file && isSmall(file) && files.length > 1
      ? helpers[index % helpers.length]?.parseSmall(pool.newGeneration(), file.name, file.blob)
      : undefined;
  const filesAhead = Math.max(1, helpers.length * FILES_AHEAD_PER_HELPER);
  const ahead = Array.from({ length: filesAhead }, (_, index) => parseAhead(files[index], index));

  for (const [index, file] of files.entries()) {
    ahead.push(parseAhead(files[index + filesAhead], index + filesAhead));
    const parsedFile = await ahead.shift();
    if (index > 0 && !loadSession.admits(file.name)) return;
    if (parsedFile) {
      loadSession.begin(file.name, file.blob, onRead);
      loadSession.push(parsedFile.chunk, 0, parsedFile.parsed);
      loadSession.end();
      onRead(file.blob.size);
    } else if (isSmall(file)) {
      loadSession.read(file.name, file.blob, onRead);
    } else if (!(await pushLarge(loadSession, file, pool, onRead))) {
      await readAhead(file.blob);
      loadSession.read(file.name, file.blob, onRead);
    }
  }
}

/** Returns `false` for an archive or a damaged file. The loader must then read that file itself. */
async function pushLarge(
  loadSession: LoadSession,
  file: NamedFile,
  pool: WorkerPool,
  onRead: OnRead,
): Promise<boolean> {
  const source = (await plainSource(file, pool.helpers)) ?? (await packedSource(file, pool.helpers));
  if (!source) return false;
  let reportedBytes = 0;
  loadSession.begin(file.name, file.blob, onRead);
  const isWhole = await pushAll(loadSession, source, pool, (bytes) => {
    reportedBytes += bytes;
    onRead(bytes);
  });
  if (isWhole) loadSession.end();
  else {
    loadSession.abandon();
    onRead(-reportedBytes);
  }
  return isWhole;
}
