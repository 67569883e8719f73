#!/bin/sh
# Records each program and its healthy twin: record.sh OUT_FOLDER. Needs viztracer.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$here/cases.json" .

record() {
  viztracer --quiet --tracer_entries 3000000 -o "$1-$2.json" -- "$here/programs.py" "$1" "$2"
}

for name in shop chatty commits logs semaphore mirror timeout polling stamps settings journal resolver; do
  record "$name" sick
  record "$name" healthy
done
for name in pipeline trickle paced crawl background; do
  record "$name" healthy
done
