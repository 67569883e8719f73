import { closeSync, openSync, writeFileSync } from "node:fs";

/**
 * Writes a file of about that size, and gives how many spans it holds.
 * @typedef {(path: string, megabytes: number) => number} Writer
 */

/**
 * Writes pieces until the file has the size, and gives their number.
 * @param {string} path
 * @param {number} megabytes
 * @param {(index: number) => string | Uint8Array} piece
 * @param {{ head?: string | Uint8Array, tail?: string | Uint8Array }} ends
 */
export function writeRepeated(path, megabytes, piece, { head = "", tail = "" } = {}) {
  const file = openSync(path, "w");
  writeFileSync(file, head);
  let count = 0;
  for (let bytes = 0; bytes < megabytes * 1e6; count++) {
    const next = piece(count);
    writeFileSync(file, next);
    bytes += next.length;
  }
  writeFileSync(file, tail);
  closeSync(file);
  return count;
}
