// Hands files to the importers, each in the fastest way that it allows.

import type { NamedFile } from "../files";
import { Opening } from "../wasm/tracedrop";
import type { Crew } from "./crew";
import { pushAll } from "./pushing";
import { readAhead } from "./read-ahead";
import { packed, plain } from "./sources";

const FILES_AHEAD_A_HELPER = 8;

type OnRead = (bytes: number) => void;

export async function readFiles(opening: Opening, files: NamedFile[], crew: Crew, onRead: OnRead) {
  const { helpers } = crew;
  const isSmall = ({ blob }: NamedFile) => blob.size <= Opening.largestSmallFile();
  const ask = (file: NamedFile | undefined, index: number) =>
    file && isSmall(file) && files.length > 1
      ? helpers[index % helpers.length]?.digestSmall(crew.newGeneration(), file.name, file.blob)
      : undefined;
  const lead = Math.max(1, helpers.length * FILES_AHEAD_A_HELPER);
  const ahead = Array.from({ length: lead }, (_, index) => ask(files[index], index));

  for (const [index, file] of files.entries()) {
    ahead.push(ask(files[index + lead], index + lead));
    const digested = await ahead.shift();
    if (index > 0 && !opening.admits(file.name)) return;
    if (digested) {
      opening.begin(file.name, file.blob, onRead);
      opening.push(digested.chunk, 0, digested.digest);
      opening.end();
      onRead(file.blob.size);
    } else if (isSmall(file)) {
      opening.read(file.name, file.blob, onRead);
    } else if (!(await pushLarge(opening, file, crew, onRead))) {
      await readAhead(file.blob);
      opening.read(file.name, file.blob, onRead);
    }
  }
}

/** Gives `false` for an archive, and for a file that turns out to be damaged. The loader knows what to save of those. */
async function pushLarge(opening: Opening, file: NamedFile, crew: Crew, onRead: OnRead): Promise<boolean> {
  const source = (await plain(file, crew.helpers)) ?? (await packed(file, crew.helpers));
  if (!source) return false;
  let told = 0;
  opening.begin(file.name, file.blob, onRead);
  const isWhole = await pushAll(opening, source, crew, (bytes) => {
    told += bytes;
    onRead(bytes);
  });
  if (isWhole) opening.end();
  else {
    opening.abandon();
    onRead(-told);
  }
  return isWhole;
}
