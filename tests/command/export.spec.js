// DuckDB reads the export, and arrives at the report's figures by itself.

import { existsSync, mkdtempSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "@playwright/test";
import { command, commandReport, fixture, written } from "../support.js";

const CORPUS = ["chrome-json", "perfetto", "clog2"].map((folder) => `../shared/corpus/${folder}`);
const isTrace = (entry) => entry.isFile() && !/\.expected\.|^cases\.json$|\.(md|txt)$/.test(entry.name);

async function exported(path) {
  const folder = mkdtempSync(test.info().outputPath(basename(path)));
  command("export", path, "--out", folder);
  const database = await (await DuckDBInstance.create(":memory:", { file_search_path: folder })).connect();
  const plain = (cell) => (typeof cell === "bigint" ? Number(cell) : cell);
  return async (sql) => (await database.runAndReadAll(sql)).getRows().map((row) => row.map(plain));
}

function reported(path, id, columns) {
  const [table] = commandReport(path, "--table", id).sections[0].blocks;
  const positions = columns.split(" ").map((wanted) => table.columns.findIndex((column) => column.id === wanted));
  return table.rows.map((row) => positions.map((position) => row[position])).sort();
}

for (const folder of ["tests/fixtures", ...CORPUS]) {
  test(`spans.by_name of ${folder}`, async () => {
    test.skip(CORPUS.includes(folder) && !existsSync(folder), `There is no ${folder}.`);
    const traces = readdirSync(folder, { withFileTypes: true }).filter(isTrace);
    expect(traces.length).toBeGreaterThan(0);
    for (const path of traces.map(({ name }) => join(folder, name))) {
      if (commandReport(path, "--section", "summary").source.is_profile) continue;
      const ask = await exported(path);
      const rows = await ask(`SELECT name, count(*), sum(duration_ns), sum(self_ns) FROM 'spans.parquet'
                              WHERE NOT is_async AND NOT is_summary GROUP BY name`);
      expect(rows.sort(), path).toEqual(reported(path, "spans.by_name", "name count total self"));
    }
  });
}

test("the samples add up to each function's self weight", async () => {
  for (const [name, measure] of [
    ["tickets.pprof.gz", "cpu"],
    ["shop.heapprofile", "inuse_space"],
    ["report.folded", "weight"],
  ]) {
    const ask = await exported(fixture(name));
    const rows = await ask(
      `SELECT function, sum(weight) FROM 'samples.parquet' WHERE measure = '${measure}' GROUP BY ALL`,
    );
    const selves = reported(fixture(name), "profile.functions", "function self").filter(([, self]) => self > 0);
    expect(rows.sort(), name).toEqual(selves);
  }
});

test("the other tables hold the fixtures' known figures", async () => {
  for (const [name, sql, expected] of [
    [
      "threads.strace",
      "SELECT sum(bytes) FROM 'io.parquet' GROUP BY direction ORDER BY 1 LIMIT 2",
      [[121_200], [121_845]],
    ],
    ["hotspot.log", "SELECT count(*), sum(duration_ns) FROM 'gc_events.parquet' WHERE activity = 'pause'", [[5, 5e8]]],
    ["build.json", "SELECT source, time_ns, value FROM 'counters.parquet' WHERE value > 10", [["build.json", 5e9, 30]]],
    ["two-heaps.etl", "SELECT count(DISTINCT heap), max(number) FROM 'gc_joins.parquet'", [[2, 7]]],
    [
      "report.folded",
      `SELECT caller.function, sum(callee.weight) FROM 'samples.parquet' callee
       JOIN 'frames.parquet' frame ON frame.id = callee.frame_id
       JOIN 'frames.parquet' caller ON caller.id = frame.parent_id
       WHERE callee.function = 'parse_row (report.py)' GROUP BY ALL`,
      [["main.<locals>.<listcomp> (report.py)", 95]],
    ],
    [
      "tiny-request.json",
      "SELECT kind, count(*) FROM 'links.parquet' GROUP BY kind ORDER BY kind",
      [
        ["child", 5],
        ["follows", 1],
      ],
    ],
    [
      "tiny-request.json",
      `SELECT name FROM 'requests.parquet' JOIN 'spans.parquet' USING (id) WHERE id = root_id ORDER BY start_ns`,
      [["shop: checkout"], ["shop: mail"]],
    ],
    ["straggler.clog2.log", "SELECT sender, receiver, bytes FROM 'messages.parquet'", [[1, 2, 64]]],
  ]) {
    expect(await (await exported(fixture(name)))(sql), name).toEqual(expected);
  }
});

test("a long table is written in row groups, and markup is only text", async () => {
  const events = Array.from({ length: 300_000 }, (_, ts) => `{"ph":"X","name":"=<b>\\u001b'","ts":${ts},"dur":1}`);
  const ask = await exported(written("long.json", `[${events}]`));
  expect(await ask("SELECT num_row_groups FROM parquet_file_metadata('spans.parquet')")).toEqual([[3]]);
  expect(await ask("SELECT name, count(*) FROM 'spans.parquet' GROUP BY name")).toEqual([["=<b>\u001b'", 300_000]]);
});
