"""Writes a TypeScript project and a C++ project into the current folder, each with a slow twin."""

from pathlib import Path


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def union(prefix, count):
    return " | ".join(f'"{prefix}{n}"' for n in range(count))


for project, slow in (("portal", True), ("admin", False)):
    options = '"strict": true, "noEmit": true, "skipLibCheck": true, "lib": ["es2020"], "types": []'
    write(f"{project}/tsconfig.json", '{"compilerOptions": {%s}}' % options)
    for module in range(40):
        write(
            f"{project}/model{module}.ts",
            "".join(
                f"export interface Row{n} {{ id: number; name: string; tags{n}: string[] }}\n"
                f"export const names{n} = (rows: Row{n}[]) => rows.filter((r) => r.id > {module}).map((r) => r.name);\n"
                for n in range(15)
            ),
        )
    # The slow twin spells out every translation key as a union, and then filters the union once per section.
    key = "`${Section}.${Field}.${State}`" if slow else "string"
    write(
        f"{project}/translations.ts",
        f"type Section = {union('section', 40)};\ntype Field = {union('field', 40)};\ntype State = {union('state', 5)};\n"
        f"type Key = {key};\n"
        "type Within<K, S extends string> = K extends `${S}.${infer Rest}` ? Rest : never;\n"
        + "".join(f'export const t{n} = (key: Within<Key, "section{n}">): string => key;\n' for n in range(40)),
    )

# In the slow twin, the logging header brings in much of the standard library, and every source file includes it.
for project, slow in (("engine", True), ("agent", False)):
    heavy = "".join(f"#include <{name}>\n" for name in ("regex", "iostream", "future", "filesystem", "random"))
    write(f"{project}/logging.h", "#pragma once\n" + (heavy if slow else "") + "void log_line(const char *text);\n")
    for module in range(8):
        write(
            f"{project}/part{module}.cc",
            '#include "logging.h"\n'
            + "".join(
                f"int total{module}_{n}(const int *values, int count) {{\n  int sum = 0;\n"
                f"  for (int i = 0; i < count; i++) sum += values[i] % {n + 3};\n"
                '  if (sum < 0) log_line("negative total");\n  return sum;\n}\n'
                for n in range(25)
            ),
        )
