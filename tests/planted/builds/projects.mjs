// Writes small projects that each have one planted problem, or none: `node projects.mjs FOLDER`.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** @param {string} project @param {Record<string, string>} files */
function write(project, files) {
  for (const [name, text] of Object.entries(files)) {
    const path = join(process.argv[2], project, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

/** @template T @param {number} count @param {(index: number) => T} make */
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** @param {number} count @param {(index: number) => string} line */
const lines = (count, line) => times(count, line).join("\n");

/** @param {object} options */
const config = (options = {}) =>
  JSON.stringify({
    compilerOptions: { strict: true, noEmit: true, skipLibCheck: true, target: "es2020", types: [], ...options },
    include: ["src"],
  });
/** @param {number} n */
const service = (n) => `export interface Row${n} { id: number; tags: string[] }
export const tags${n} = (rows: Row${n}[]) => new Map(rows.filter((row) => row.id > ${n}).map((row) => [row.id, row.tags]));`;
const app = {
  "tsconfig.json": config(),
  ...Object.fromEntries(times(15, (n) => [`src/service${n}.ts`, service(n)])),
};
const unions = `type Digit = ${times(10, String).join(" | ")};
type Code = \`\${0 | 1 | 2}\${Digit}\${Digit}\${Digit}\`;
type Incoming = { [C in Code]: { topic: \`in/\${C}\`; body: Record<C, string> } }[Code];
type Handled = { [C in Code]: { topic: string; body: Record<C, string | number> } }[Code];
export const handle = (message: Incoming): Handled => message;`;
/** @param {number} count @param {string} prefix */
const sdk = (count, prefix) =>
  lines(
    count,
    (n) =>
      `export interface ${prefix}${n}<T> extends Array<T> { send(input: Partial<{ a: T; b${n}: string }>): Promise<T> }`,
  );

write("tsc-healthy", app);
write("tsc-healthy-default-libs", { ...app, "tsconfig.json": config({ skipLibCheck: false }) });
write("tsc-unions", { ...app, "src/events.ts": unions });
write("tsc-recursive-type", {
  ...app,
  "src/paths.ts": `type Permutations<T extends string, U extends string = T> =
  [T] extends [never] ? "" : T extends T ? \`\${T}.\${Permutations<Exclude<U, T>>}\` : never;
declare function order<T extends string>(...keys: T[]): Permutations<T>;
export const orders = order("a", "b", "c", "d", "e", "f", "g", "h");`,
});
write("tsc-lib-check", {
  ...app,
  "tsconfig.json": config({ skipLibCheck: false, moduleResolution: "node" }),
  "src/client.ts": `import type { Command0 } from "cloud-sdk"; export type Command = Command0<string>;`,
  "node_modules/cloud-sdk/index.d.ts": sdk(1200, "Command"),
});
write("tsc-unused-types", {
  ...app,
  "tsconfig.json": config({ types: undefined, typeRoots: ["node_modules/@types"] }),
  "node_modules/@types/mega/index.d.ts": lines(600, (n) => `export * from "./part${n}";`),
  ...Object.fromEntries(times(600, (n) => [`node_modules/@types/mega/part${n}.d.ts`, sdk(100, `Part${n}_`)])),
});
write("tsc-duplicates", {
  ...app,
  "tsconfig.json": config({ moduleResolution: "node" }),
  "src/plugins.ts": lines(3, (n) => `export * as plugin${n} from "plugin${n}";`),
  ...Object.fromEntries(
    times(3, (n) => [
      [`node_modules/plugin${n}/index.d.ts`, `export * from "schema-kit";`],
      [`node_modules/plugin${n}/node_modules/schema-kit/package.json`, `{"name":"schema-kit","version":"${n}.0.0"}`],
      [`node_modules/plugin${n}/node_modules/schema-kit/index.d.ts`, sdk(12000, "Schema")],
    ]).flat(),
  ),
});
const composite = config({ composite: true, noEmit: false, outDir: "out" });
write("tsc-build", { "tsconfig.json": JSON.stringify({ files: [], references: [{ path: "core" }, { path: "bus" }] }) });
write("tsc-build/core", { ...app, "tsconfig.json": composite });
write("tsc-build/bus", { "tsconfig.json": composite, "src/events.ts": unions });

/** @param {string} header */
const units = (header) => ({
  "include/util.h": `#pragma once\n${header}\n#include <vector>\nint clamp(int);`,
  "include/model.h": `#pragma once\n#include "util.h"\nstruct Model { std::vector<int> ids; };`,
  ...Object.fromEntries(
    times(4, (n) => [
      `unit${n}.cc`,
      `#include "include/model.h"\n${lines(6, (k) => `void add${k}(Model& m) { for (int i = 0; i < ${n + k + 9}; i++) m.ids.push_back(clamp(i)); }`)}`,
    ]),
  ),
});
write("clang-healthy", units(""));
write("clang-header", units("#include <regex>\n#include <future>"));
write("clang-template", {
  ...units(""),
  "table.cc": `template <int A, int B> struct Grid { static const int sum = (Grid<A - 1, B>::sum + Grid<A, B - 1>::sum) % 7; };
template <int A> struct Grid<A, 0> { static const int sum = 1; };
template <int B> struct Grid<0, B> { static const int sum = 1; };
int sum = Grid<220, 220>::sum;`,
});
write("clang-function", {
  ...units(""),
  "machine.cc": `int read(int);\nnamespace vm { int interpret(int* r) {
${lines(1500, (n) => `if (r[${n % 97}] > ${n}) r[${(n * 7) % 89}] += read(r[${(n * 3) % 83}]) * ${n};`)}\nreturn r[0]; } }`,
});
write("clang-large-file", {
  ...units(""),
  "generated.cc": `int read(int);\n${lines(700, (n) => `int get${n}(int* r, int n) { int s = 0; for (int i = 0; i < n; i++) s += r[i] * ${n}; return read(s); }`)}`,
});
write("clang-constexpr", {
  ...units(""),
  "primes.cc": `constexpr int sieve(int k) { int s = 0; for (int i = 0; i < 100000; i++) s = (s + i * k) % 1009; return s; }
${lines(14, (n) => `extern constexpr int value${n} = sieve(${n});`)}`,
});

/** @param {string} name @param {number} seconds @param {string[]} inputs */
const step = (name, seconds, inputs = []) =>
  `step(name = "${name}", srcs = ${JSON.stringify(inputs)}, seconds = "${seconds}")`;
/** @param {string} name @param {number} count */
const parts = (name, count) => times(count, (n) => `${name}_${n}`);
/** @param {string} name @param {number} count @param {number} seconds */
const wide = (name, count, seconds) => [
  ...parts(name, count).map((part) => step(part, seconds)),
  step(name, 0, parts(name, count)),
];
write("bazel", {
  "MODULE.bazel": "",
  // An empty registry and a bare bazel_tools keep the build off the network.
  "registry/bazel_registry.json": "{}",
  "tools/MODULE.bazel": `module(name = "bazel_tools")`,
  "tools/tools/BUILD.bazel": "",
  "tools/tools/build_defs/repo/BUILD.bazel": "",
  ".bazelrc": `common --registry=file://%workspace%/registry --repository_disable_download --lockfile_mode=off
common --override_repository=bazel_tools=%workspace%/tools --incompatible_autoload_externally=
build --host_platform=//:host --platforms=//:host --spawn_strategy=local --action_env=LD_LIBRARY_PATH`,
  "step.bzl": `def _step(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".out")
    command = "sleep %s; touch %s" % (ctx.attr.seconds, out.path)
    ctx.actions.run_shell(inputs = ctx.files.srcs, outputs = [out], command = command, mnemonic = "Step", use_default_shell_env = True)
    return DefaultInfo(files = depset([out]))

step = rule(_step, attrs = {"srcs": attr.label_list(), "seconds": attr.string()})`,
  "BUILD.bazel": [
    `load(":step.bzl", "step")`,
    `platform(name = "host")`,
    step("warm_up", 0),
    ...wide("wide_a", 16, 1),
    ...wide("wide_b", 12, 0.5),
    ...wide("wide_c", 40, 1),
    ...wide("assets", 8, 0.5),
    step("bundle", 7, ["assets"]),
    ...wide("schema", 8, 0.5),
    ...times(6, (n) => step(`stage_${n}`, 1.2, [n ? `stage_${n - 1}` : "schema"])),
    step("chain", 0, ["stage_5"]),
  ].join("\n"),
});
