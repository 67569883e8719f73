#!/bin/sh
# Records each program and its healthy twin: record.sh OUT_FOLDER. Needs viztracer, cargo and node.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$here/cases.json" .
cp -r "$here/rust" .
cargo build --quiet --manifest-path rust/Cargo.toml --target-dir rust/target

for state in sick healthy; do
  for name in lock acquire gil queries regex files library backoff child slow_task skew warm_up blocked_loop awaits \
    growth start_up; do
    viztracer --quiet -o "python-$name-$state.json" -- "$here/programs.py" "$name" "$state"
  done
  for name in mutex lock_span queries skew rounds serial warm_up gap wrapper stalls; do
    rust/target/debug/planted "$name" "$state" "rust-$name-$state.json"
  done
  node --trace-event-categories node.console,node.environment,v8 --trace-event-file-pattern "node-awaits-$state.json" \
    "$here/awaits.mjs" "$state" >/dev/null
done
viztracer --quiet -o python-hashing-healthy.json -- "$here/programs.py" hashing healthy
