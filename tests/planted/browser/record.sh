#!/bin/sh
# Records pages with Chromium, and a server with Node: `record.sh OUT_FOLDER`. It needs playwright-core.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$here/cases.json" .

trace() {
  node --trace-event-categories "$2" --trace-event-file-pattern "node-$1$3.json" "$here/server.cjs" "$1"
}
for name in sync-read sync-small async-read sync-hash async-hash sync-zip sync-child timer promise worker startup; do
  trace "$name" v8,node,node.async_hooks ""
done
trace sync-read node.fs.sync -only-fs
trace timer node.environment -no-hooks
rm -f data.bin audit.log

node "$here/record_pages.mjs" . "$(command -v chromium)"
