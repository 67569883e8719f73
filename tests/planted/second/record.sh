#!/usr/bin/env bash
# Records every program of this folder into OUT: record.sh OUT [GROUP...]
#
# Needs java and javac 17, go, node, strace, xz, clang, clang++, tsc 5, chromium, the project's puppeteer-core, and a
# python3 with viztracer, numpy and torch. VIZ_PYTHON and TORCH_PYTHON may name other interpreters for those packages.
# The scratch files go inside OUT, which must be on a disk, because a sync costs nothing in memory.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
work=$(mktemp -d "$out/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
python=$(python3 -c 'import sys; print(sys.executable)')

jvm() {
  local name=$1
  shift
  java "-Xlog:gc*,safepoint:file=$out/$name.log:uptime,level,tags:filecount=0" -cp classes "$@"
}

record_java() {
  javac -d classes "$here"/java/*.java
  jvm sessions-a -XX:+UseG1GC -Xmx224m Sessions 0
  jvm sessions-b -XX:+UseG1GC -Xms112m -Xmx112m -Xmn40m Sessions 4000
  jvm catalog-a -XX:+UseParallelGC -Xms120m -Xmx120m Catalog
  jvm catalog-b -XX:+UseParallelGC -Xms600m -Xmx600m -Xmn48m -XX:+AlwaysPreTouch Catalog
  jvm invoices-a -XX:+UseSerialGC -Xms256m -Xmx256m Invoices tidy
  jvm invoices-b -XX:+UseSerialGC -Xms256m -Xmx256m Invoices plain
  jvm uploads-a -XX:+UseG1GC -Xms96m -Xmx96m Uploads 3072
  jvm reindex-a -XX:+UseG1GC -Xms150m -Xmx150m -Xmn60m -XX:+UnlockDiagnosticVMOptions -XX:-G1UsePreventiveGC Reindex
  jvm templates-a -XX:+UseParallelGC -Xms512m -Xmx512m -XX:MaxMetaspaceSize=24m Templates
  jvm quotes-a -XX:+UseZGC -Xmx112m Quotes 30000
  jvm quotes-b -XX:+UseZGC -Xmx512m Quotes 3000
  jvm risk-a -XX:+UseParallelGC -Xms128m -Xmx128m Risk
}

record_go() {
  go build -o gateway "$here/go/gateway.go"
  export GOMAXPROCS=2
  GODEBUG=gctrace=1 ./gateway -keep 0 -rate 4000 -seconds 14 2>"$out/gateway-a.log"
  GODEBUG=gctrace=1 ./gateway -keep 8000 -rate 3000 -seconds 14 2>"$out/gateway-b.log"
  GODEBUG=gctrace=1 GOGC=8 ./gateway -routes 300000 -rate 4000 2>"$out/gateway-c.log"
  GODEBUG=gctrace=1 GOMEMLIMIT=50MiB ./gateway -routes 500000 -rate 4000 2>"$out/gateway-d.log"
}

record_node() {
  node --trace-gc --max-semi-space-size=4 "$here/node/chat.mjs" forget >"$out/chat-a.log"
  node --trace-gc --max-semi-space-size=4 "$here/node/chat.mjs" close >"$out/chat-b.log"
  local trace=(--trace-event-categories v8,node,node.async_hooks --trace-event-file-pattern)
  node "${trace[@]}" "$out/login-a.json" "$here/node/login.mjs" inline
  node "${trace[@]}" "$out/login-b.json" "$here/node/login.mjs" pool
}

record_system() {
  local trace=(strace -f -ttt -T -y -o)
  cp "$here"/system/* .
  awk 'BEGIN { for (i = 0; i < 150000; i++) printf "%d,customer%d,%d,EUR\n", i, rand() * 9000, rand() * 500 }' >orders.csv
  mkdir -p themes/{1..40}
  for n in 0 1 2 3 4; do head -c 500 orders.csv >"themes/40/partial$n.html"; done
  clang -O2 -o site site.c
  "$python" -I -S peer.py "${trace[@]}" "$out/stock-a.strace" "$python" -I -S stock.py >/dev/null
  "${trace[@]}" "$out/release-a.strace" sh release.sh >/dev/null
  "${trace[@]}" "$out/site-a.strace" ./site >/dev/null
  BATCH=1 "${trace[@]}" "$out/ledger-a.strace" "$python" -I -S ledger.py
  rm ledger.db
  BATCH=5000 "${trace[@]}" "$out/ledger-b.strace" "$python" -I -S ledger.py
  READ=0 WRITE=65536 ROWS=2500 "${trace[@]}" "$out/convert-a.strace" "$python" -I -S convert.py
  READ=65536 WRITE=65536 ROWS=150000 "${trace[@]}" "$out/convert-b.strace" "$python" -I -S convert.py
  READ=65536 WRITE=0 ROWS=9000 "${trace[@]}" "$out/convert-c.strace" "$python" -I -S convert.py
}

record_spans() {
  local number=0
  for job in orders export dedupe statements receipts skewed even shipping nightly; do
    "${VIZ_PYTHON:-$python}" "$here/spans/jobs.py" "$job" "$out/job-$((++number)).json"
  done
}

record_pytorch() {
  "${TORCH_PYTHON:-$python}" "$here/pytorch/train.py" decode "$out/train-a.json"
  "${TORCH_PYTHON:-$python}" "$here/pytorch/train.py" ready "$out/train-b.json"
}

record_browser() {
  export CHROMIUM=${CHROMIUM:-$(command -v chromium)}
  node "$here/browser/record.mjs" rank "$out/board-a.json"
  node "$here/browser/record.mjs" mark "$out/board-b.json"
  node "$here/browser/record.mjs" align "$out/board-c.json"
}

record_builds() {
  "$python" "$here/builds/generate.py"
  for project in portal admin; do
    tsc -p "$project" --generateTrace "$out/tsc-$project"
  done
  for project in engine agent; do
    (cd "$project" && clang++ -std=c++17 -O1 -ftime-trace -c ./*.cc)
    mkdir -p "$out/clang-$project"
    cp "$project"/*.json "$out/clang-$project"
  done
}

[ $# -gt 0 ] || set -- java go node system spans pytorch browser builds
for group in "$@"; do "record_$group"; done
cp "$here/cases.json" "$out"
