#!/bin/sh
# Usage: record.sh OUT_FOLDER [tsc] [clang] [bazel]. Needs node, tsc (TypeScript 5), clang++ and bazel on the PATH.
# BAZEL names another command for Bazel. It must keep a server, or every profile starts with a cold JVM.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
cp "$here/cases.json" "$out"
node "$here/projects.mjs" "$out/projects"

record_tsc() {
  for project in "$out"/projects/tsc-*; do
    name=$(basename "$project")
    rm -rf "${out:?}/$name"
    if [ "$name" = tsc-build ]; then mode="--build --force"; else mode=--project; fi
    # Some projects reach a limit of the checker, which is an error.
    tsc $mode "$project" --generateTrace "$out/$name" >/dev/null || true
  done
}

record_clang() {
  for project in "$out"/projects/clang-*; do
    name=$(basename "$project")
    mkdir -p "$out/$name"
    (cd "$project" && for file in *.cc; do clang++ -std=c++17 -O2 -ftime-trace -c "$file" -o "$out/$name/${file%.cc}.o"; done)
    rm "$out/$name"/*.o
  done
}

record_bazel() {
  cd "$out/projects/bazel"
  run() { "${BAZEL:-bazel}" --output_user_root="$out/projects/bazel-output" "$@"; }
  build() {
    name=$1
    shift
    run build --profile="$out/bazel-$name.json.gz" --experimental_profile_include_target_label "$@"
  }
  build cold //:warm_up
  build queued --jobs=8 --local_resources=cpu=2 //:wide_a
  build one-job --jobs=1 --local_resources=cpu=8 //:wide_b
  build healthy --jobs=8 --local_resources=cpu=8 //:wide_c
  build chain --jobs=8 --local_resources=cpu=8 //:chain
  build one-action --jobs=8 --local_resources=cpu=8 //:bundle
  build nothing-to-do --jobs=8 --local_resources=cpu=8 //:bundle
  run shutdown
}

for tool in ${*:-tsc clang bazel}; do "record_$tool"; done
