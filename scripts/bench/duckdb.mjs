// The command's whole report, against the page's first and against DuckDB's bare sums.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeTrace } from "./chrome-json.mjs";
import { fastestRun, pythonWith, releaseCommand } from "./command.mjs";
import { judge, race } from "./race.mjs";

/** The best of five, without the time that Python takes to start. */
const SUMS = `import duckdb, sys, timeit
sql = "select name, count(*), sum(dur) from read_json(?, format='newline_delimited', columns={name:'varchar', dur:'double'}) group by name"
print(min(timeit.repeat(lambda: duckdb.execute(sql, [sys.argv[1]]).fetchall(), number=1, repeat=5)))`;

/** @param {string} folder */
export async function command(folder) {
  const [trace, lines] = [join(folder, "args.json"), join(folder, "args.ndjson")];
  writeTrace(trace, 300);
  writeFileSync(
    lines,
    readFileSync(trace, "latin1")
      .match(/\{"ph".*\}/g)
      ?.join("\n") ?? "",
  );
  const [python, tracedrop] = [pythonWith(folder, "duckdb"), releaseCommand()];
  const ours = fastestRun(tracedrop, "report", trace);
  const duckdb = Number(execFileSync(python, ["-c", SUMS, lines]));
  const page = (await race(trace)).seconds;
  judge(ours < page, `the command takes ${ours.toFixed(2)} s, and the page ${page.toFixed(2)} s`);
  judge(ours <= duckdb, `DuckDB takes ${duckdb.toFixed(2)} s, ${(duckdb / ours).toFixed(2)}× as long (at least 1×)`);
}
