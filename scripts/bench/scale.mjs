// How time and memory grow with a trace.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { isExact, writeTrace } from "./chrome-json.mjs";
import { DOTNET_WRITERS } from "./dotnet.mjs";
import { KERNEL_WRITERS } from "./kernel.mjs";
import { LOG_WRITERS } from "./logs.mjs";
import { judge } from "./manual.mjs";
import { PROTOBUF_MEGABYTES, writeProtobuf } from "./perfetto.mjs";
import { hasPeers, race } from "./race.mjs";

/** Ten times 200 MB of these would not fit in a tab. @type {Record<string, number>} */
const SMALLER_SIZES = { protobuf: PROTOBUF_MEGABYTES, "ctf-densest": 140 };

/** @param {string} folder */
export async function gigabytes(folder) {
  const trace = join(folder, "args.json");
  const measure = async (/** @type {number} */ megabytes, /** @type {number} */ runs) => {
    const expected = writeTrace(trace, megabytes);
    const found = await race(trace, "tracedrop", runs);
    const usage = `${found.seconds.toFixed(1)} s and ${found.memory_mb} MB`;
    judge(isExact(found, expected), `${megabytes} MB opens with the generator's totals, in ${usage}`);
    return { ...found, spans: expected.spans, bytes: (found.memory_mb ?? 0) * 1e6 };
  };
  const [small, large] = [await measure(300, 3), await measure(3000, 3)];
  const [growth, perSpan] = [large.seconds / small.seconds, (large.bytes - small.bytes) / (large.spans - small.spans)];
  judge(growth <= 11, `3 GB takes ${growth.toFixed(1)}× the time of 300 MB (at most 11×)`);
  if (hasPeers) judge(perSpan <= 48, `Each added span takes ${perSpan.toFixed(1)} bytes (at most 48)`);
  await measure(10_000, 1);
}

/** @param {string} folder */
export async function tenfold(folder) {
  const trace = join(folder, "trace");
  const writers = { protobuf: writeProtobuf, ...LOG_WRITERS, ...KERNEL_WRITERS, ...DOTNET_WRITERS };
  for (const [name, write] of Object.entries(writers)) {
    const measure = async (/** @type {number} */ megabytes) => {
      const spans = write(trace, megabytes);
      const found = await race(trace);
      rmSync(trace);
      return { seconds: found.seconds, megabytes: found.memory_mb ?? Number.NaN, isWhole: found.spans === spans };
    };
    const size = SMALLER_SIZES[name] ?? 200;
    const [small, large] = [await measure(size), await measure(size * 10)];
    const [time, memory] = [large.seconds / small.seconds, large.megabytes / small.megabytes];
    const figures = `${time.toFixed(1)}× the time and ${memory.toFixed(1)}× the memory${large.isWhole ? "" : ", in part"}`;
    judge(large.isWhole && Math.max(time, memory || 0) <= 11, `\`${name}\`: 10× the size takes ${figures}`);
  }
}
