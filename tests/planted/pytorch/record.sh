#!/bin/sh
# Records training loops with torch.profiler: `record.sh OUT_FOLDER`. It needs PyTorch, for which a CPU build is enough.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cp "$here/cases.json" "$1"
python "$here/train.py" "$1"
