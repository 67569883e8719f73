#!/bin/sh
# Records each program and its healthy twin with strace: `record.sh OUT_FOLDER`.
# Needs strace, python3, node, a JDK, gcc, make, git and curl. The folder must be on a disk, so that a sync takes time.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/scratch"
cp "$here/cases.json" "$1"
cd "$1/scratch"
python=$(python3 -c 'import sys; print(sys.executable)')

# record NAME FLAGS COMMAND...
record() {
  name=$1 flags=$2
  shift 2
  strace $flags -o "../$name.strace" "$@" >/dev/null
}

# twins NAME FLAGS PROGRAM
twins() {
  record "$1" "$2" "$python" -S "$here/programs.py" "$3"
  record "$1-healthy" "$2" "$python" -S "$here/programs.py" "$3" healthy
}

twins timeout "-f -tt -T" timeout
twins timeout-no-durations "-tt" timeout
twins peer "-f -ttt -T -y" peer
twins peer-no-times "-T" peer
twins peer-of-workers "-f -tt -T -yy" peer_of_workers
twins retry "-f -tt -T" retry
twins sleep "-f -r -T" sleep
twins lock "-f -tt -T -y" lock
twins child "-f -tt -T" child
twins child-not-followed "-tt -T" child
twins search "-f -tt -T" search
twins search-plain "" search
twins sync "-tt -T" sync
twins synchronous-writes "-f -tt -T -y" synchronous_writes
twins tiny-writes "-f -tt -T -y" tiny_writes
twins busy-poll "-f -tt -T" busy_poll
record progress-healthy "-f -tt -T" "$python" -S "$here/programs.py" progress
record idle-server-healthy "-f -tt -T" "$python" -S "$here/programs.py" idle_server

all="-f -tt -T"
record node-peer "$all" node "$here/client.mjs" 300
record node-peer-healthy "$all" node "$here/client.mjs" 0
javac -d . "$here/Pause.java"
record java-sleep "$all" java Pause sleep
record java-sleep-healthy "$all" java Pause compute
seq 3000 >numbers.txt
record tiny-reads "$all" bash -c 'cat numbers.txt | while read -r line; do :; done'
record tiny-reads-healthy "$all" sh -c 'cat numbers.txt | sort | wc -l'
record spawns "$all" sh -c 'for n in $(seq 150); do basename "/data/$n.txt"; done'
record spawns-healthy "$all" sh -c 'seq 150 | sed "s|.*/||"'
record script-sleep "$all" sh -c 'ls; sleep 1.5; ls'
for n in 1 2 3 4 5 6; do printf '#include <stdio.h>\nint f(void) { return puts(""); }\n' >"unit$n.c"; done
record build-healthy "$all" make -B -j2 CC=gcc unit1.o unit2.o unit3.o unit4.o unit5.o unit6.o

for name in http_pool keep_alive curl asyncio_sleep queue_timeout reread wait_for_file locked_database descriptor_leak; do
  record "$name" "$all" "$python" -S "$here/more_programs.py" "$name"
  record "$name-healthy" "$all" "$python" -S "$here/more_programs.py" "$name" healthy
done
record process_pool-healthy "$all" "$python" -S "$here/more_programs.py" process_pool
gcc -pthread -o mutex "$here/mutex.c"
record mutex "$all" ./mutex
record mutex-healthy "$all" ./mutex healthy
record missing-input "$all" sort missing.txt 2>/dev/null || true
(sleep 1.5; echo late) | record slow-producer "$all -y" cat
record find-healthy "$all" find /usr/include -name '*.h' -size +1
record archive-healthy "$all" tar czf headers.tar.gz -C /usr/include linux
record git-healthy "$all" sh -c 'git init -q . && git add ./*.txt && git status'
record javac-healthy "$all" javac -d . "$here/Pause.java"
record npm-healthy "$all" npm --version
record compute-no-durations-healthy "-f -tt" "$python" -S "$here/programs.py" sleep healthy
cd .. && rm -r scratch
