// The command's whole report, against the page's first and against DuckDB's bare sums.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeTrace } from "./chrome-json.mjs";
import { pythonWith, releaseCommand } from "./command.mjs";
import { judge } from "./manual.mjs";
import { race } from "./race.mjs";

/** The fastest of 15 runs each, in turns. DuckDB's time leaves out Python's start, and the command's includes its own. */
const RACE = `import duckdb, json, subprocess, sys, timeit
sql = "select name, count(*), sum(dur) from read_json(?, format='newline_delimited', columns={name:'varchar', dur:'double'}) group by name"
runs = [lambda: subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, check=True), lambda: duckdb.execute(sql, [sys.argv[1]]).fetchall()]
rounds = [[timeit.timeit(run, number=1) for run in runs] for _ in range(15)]
print(json.dumps([min(times) for times in zip(*rounds)]))`;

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
  const [ours, duckdb] = JSON.parse(`${execFileSync(python, ["-c", RACE, lines, tracedrop, "report", trace])}`);
  const page = (await race(trace)).seconds;
  judge(
    ours < page,
    `The command takes ${ours.toFixed(2)} s, and the page ${page.toFixed(2)} s (the command must be faster)`,
  );
  judge(ours <= duckdb, `DuckDB takes ${duckdb.toFixed(2)} s, ${(duckdb / ours).toFixed(2)}× as long (at least 1×)`);
}
