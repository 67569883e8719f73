// Traces full of I/O calls in each kernel format, and the command against babeltrace2.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fastestInTurns, releaseCommand } from "./command.mjs";
import { judge } from "./manual.mjs";
import { writeRepeated } from "./repeat.mjs";

const MANY_THREADS = "../shared/corpus/ctf/public/kernel-many-threads.tar.gz";

/**
 * Repeats the reads and writes of a fixture that succeed.
 * @param {string} fixture
 * @param {RegExp} call the lines of one call
 * @param {RegExp} seconds
 * @returns {import("./repeat.mjs").Writer}
 */
function repeated(fixture, call, seconds) {
  return (path, megabytes) => {
    const calls = readFileSync(`tests/fixtures/${fixture}`, "latin1").match(call) ?? [];
    const text = calls.join("");
    const piece = (/** @type {number} */ copy) => text.replace(seconds, (digits) => `${Number(digits) + copy * 40}`);
    return calls.length * writeRepeated(path, megabytes, piece);
  };
}

const integer = (/** @type {number} */ bits, more = "") => `integer { size = ${bits}; ${more} }`;
const [INT, LONG, NAME] = [integer(32, "signed = 1;"), integer(64, "signed = 1;"), integer(8, "encoding = UTF8;")];
const EVENTS = {
  syscall_entry_read: `${INT} _fd; ${LONG} _count;`,
  syscall_exit_read: `${LONG} _ret; ${LONG} _buf;`,
  syscall_entry_write: `${INT} _fd; ${LONG} _buf; ${LONG} _count;`,
  syscall_exit_write: `${LONG} _ret;`,
  sched_switch: `${NAME} _prev_comm[16]; ${INT} _prev_tid; ${INT} _prev_prio; ${LONG} _prev_state;
    ${NAME} _next_comm[16]; ${INT} _next_tid; ${INT} _next_prio;`,
};

/** @typedef {{ idBits: number, timeBits: number, hasTid: boolean }} Layout */

/** @type {Layout} What the manual's commands record. */
const USUAL = { idBits: 16, timeBits: 32, hasTid: true };
/** @type {Layout} The fewest bytes in which LTTng can write these events. */
const DENSEST = { idBits: 5, timeBits: 27, hasTid: false };

const metadata = (/** @type {Layout} */ { idBits, timeBits, hasTid }) => `/* CTF 1.8 */
trace { byte_order = le; packet.header := struct { ${integer(32)} magic; }; };
stream {
  packet.context := struct { ${LONG} timestamp_begin; ${LONG} packet_size; ${INT} cpu_id; };
  event.header := struct {
    enum : ${integer(idBits)} { compact = 0 ... ${2 ** idBits - 2}, extended = ${2 ** idBits - 1} } id;
    variant <id> { struct { ${integer(timeBits)} timestamp; } compact; struct { ${INT} id; ${LONG} timestamp; } extended; } v;
  } align(8);
  ${hasTid ? `event.context := struct { ${INT} _tid; };` : ""}
};
${Object.entries(EVENTS)
  .map(([name, fields], id) => `event { name = ${name}; id = ${id}; fields := struct { ${fields} }; };`)
  .join("\n")}`;

/**
 * LTTng's layout on four CPUs, as a plain tar. A switch follows every eight calls.
 * @param {Layout} layout
 * @param {string} path
 * @param {number} megabytes
 */
function writeCtf(layout, path, megabytes) {
  const headerBytes = (layout.idBits + layout.timeBits) / 8;
  const leadBytes = headerBytes + (layout.hasTid ? 4 : 0);
  const [folder, rounds] = [`${path}.folder`, 1000];
  mkdirSync(folder);
  writeFileSync(join(folder, "metadata"), metadata(layout));
  let packets = 0;
  for (const cpu of [0, 1, 2, 3]) {
    const packet = Buffer.alloc(24 + rounds * (5 * 56 + 17 * leadBytes));
    let [at, tid] = [24, 0];
    const event = (/** @type {number} */ id, /** @type {number} */ size, /** @type {number} */ first) => {
      const time = at * 100 + ((at * 7919 + cpu) % 997);
      packet.writeUIntLE(time * 2 ** layout.idBits + id, at, headerBytes);
      if (layout.hasTid) packet.writeUInt32LE(tid, at + headerBytes);
      packet.writeUInt32LE(first, at + leadBytes);
      at += leadBytes + size;
    };
    for (let round = 0; round < rounds; round++) {
      event(4, 56, 0);
      tid = 100 + cpu * 4 + (round % 4);
      packet.write(`worker ${round % 4}`, at - 24);
      packet.writeUInt32LE(tid, at - 8);
      for (const fd of [3, 4, 5, 6]) {
        event(0, 12, fd);
        event(1, 16, 4096);
        event(2, 20, fd + 4);
        event(3, 8, 1 + ((round * 37) % 4096));
      }
    }
    packet.writeUInt32LE(0xc1fc1fc1, 0);
    packet.writeBigUInt64LE(BigInt(packet.length * 8), 12);
    packet.writeUInt32LE(cpu, 20);
    const shifted = (/** @type {number} */ copy) => {
      packet.writeBigUInt64LE(BigInt(copy) << BigInt(layout.timeBits), 4);
      return packet;
    };
    packets += writeRepeated(join(folder, `channel0_${cpu}`), megabytes / 4, shifted);
  }
  execFileSync("tar", ["-cf", path, "-C", folder, "."]);
  rmSync(folder, { recursive: true });
  return packets * rounds * 8;
}

export const KERNEL_WRITERS = {
  strace: repeated("tricky.strace", /^\d+ \S+ (write|read|pread64|splice)\(.*= \d+ <[\d.]+>\n/gm, /(?<=^\d+ )\d+/gm),
  ftrace: repeated(
    "tracefs.ftrace",
    /^.*-(\d+) +\[.*sys_(read|write)\(.*\n.*-\1 +\[.*sys_\2 -> .*\n/gm,
    /\d+(?=\.\d{6}:)/g,
  ),
  ctf: writeCtf.bind(null, USUAL),
  "ctf-densest": writeCtf.bind(null, DENSEST),
};

/** @param {string} folder */
export async function babeltrace(folder) {
  if (!existsSync(MANY_THREADS) || spawnSync("babeltrace2", ["--version"]).error) {
    return console.log("The race with babeltrace2 needs that program and ../shared/corpus.");
  }
  const trace = join(folder, "many-threads");
  mkdirSync(trace);
  execFileSync("tar", ["-xf", MANY_THREADS, "-C", trace]);
  const { ours, theirs } = fastestInTurns([releaseCommand(), "report", trace], ["babeltrace2", "-o", "dummy", trace]);
  const times = `${ours.toFixed(3)} s against ${theirs.toFixed(3)} s`;
  judge(
    theirs / ours >= 2,
    `The command is ${(theirs / ours).toFixed(1)}× as fast as babeltrace2 (at least 2×): ${times}`,
  );
}
