#!/bin/sh
# Records GC logs with planted problems: `record.sh OUT_FOLDER`. It needs JDK 17, Go, Node, the .NET SDK and taskset.
# JAVA8 names the `java` of JDK 8. Use an idle machine, since a busy one is one of the problems.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
cp "$here/cases.json" .
javac --release 8 -d classes "$here/Shop.java"
go build -o shop "$here/shop.go"
mkdir -p dotnet && cp "$here/Shop.cs" dotnet/
cat >dotnet/Shop.csproj <<END
<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType><UseAppHost>false</UseAppHost>
<TargetFramework>net$(dotnet --version | cut -d. -f1).0</TargetFramework></PropertyGroup></Project>
END
dotnet build dotnet -o dotnet/out --source dotnet --disable-build-servers >/dev/null

# Each takes the log's name, the runtime's flags and the program's arguments. Some programs run out of memory.
jvm() { java -cp classes "-Xlog:gc*,safepoint:file=$1.log::filecount=0" $2 Shop $3 >/dev/null 2>&1 || true; }
jvm8() { "${JAVA8:-java8}" -cp classes "-Xloggc:$1.log" -XX:+PrintGCDetails $2 Shop $3 >/dev/null 2>&1 || true; }
golang() { env GODEBUG=gctrace=1 $2 ./shop $3 2>"$1.log"; }
v8() { node --trace-gc $2 "$here/shop.mjs" $3 >"$1.log" 2>&1 || true; }
clr() {
  DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath="$1.nettrace" DOTNET_GCgen0size=400000 \
    DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:0x1:4 dotnet dotnet/out/Shop.dll $2
}

for problem in healthy leak explicit large; do clr "dotnet-$problem" "$problem 12" & done
wait
for collector in G1 Parallel Serial Z Shenandoah; do
  jvm "$collector-healthy" "-XX:+Use${collector}GC -Xms160m -Xmx160m" "none 12 12 60" &
  jvm "$collector-leak" "-XX:+Use${collector}GC -Xmx96m" "leak 12 4 60" &
  jvm "$collector-explicit" "-XX:+Use${collector}GC -Xmx256m" "explicit 12 20 20" &
  wait
done
jvm G1-filling "-XX:+UseG1GC -Xmx96m" "filling 12 45 60" &
jvm Z-filling "-XX:+UseZGC -Xmx160m" "filling 12 45 60" &
jvm G1-humongous "-XX:+UseG1GC -Xmx128m" "humongous 12 8 10" &
wait
jvm8 CMS8-leak "-XX:+UseConcMarkSweepGC -Xmx96m" "leak 12 4 60" &
jvm8 Parallel8-healthy "-XX:+UseParallelGC -Xms160m -Xmx160m" "none 12 12 60" &
jvm8 G18-humongous "-XX:+UseG1GC -Xmx128m" "humongous 12 8 10" &
wait
v8 node-healthy "" "none 12" &
v8 node-leak "" "leak 12" &
v8 node-explicit --expose-gc "explicit 12" &
wait
golang go-healthy "" "none 10 20 30" &
golang go-leak "" "leak 10 4 30" &
golang go-filling "" "filling 10 40 30" &
golang go-explicit "" "explicit 10 20 5" &
wait
golang go-limit GOMEMLIMIT=44MiB "none 3 40 60"
golang go-gogc GOGC=10 "none 3 40 300"
jvm Parallel-full "-XX:+UseParallelGC -Xmx64m" "none 4 50 100"
jvm Serial-small-young "-XX:+UseSerialGC -Xmx256m -Xmn2m" "churn 3 10 600"
jvm G1-evacuation "-XX:+UseG1GC -Xmx100m -Xmn60m" "bursts 5 40 40"
jvm8 CMS8-failure "-XX:+UseConcMarkSweepGC -Xmx100m -XX:CMSInitiatingOccupancyFraction=95 -XX:+UseCMSInitiatingOccupancyOnly" "churn 4 55 1500"
jvm G1-metaspace "-XX:+UseG1GC -Xmx512m -Xmn300m -XX:MaxMetaspaceSize=16m" "classes 10 4 5"
jvm Z-stalls "-XX:+UseZGC -Xmx64m" "churn 3 36 2000"
jvm Shenandoah-degenerated "-XX:+UseShenandoahGC -Xmx64m -XX:+UnlockExperimentalVMOptions -XX:-ShenandoahPacing" "churn 3 44 2000"
jvm Parallel-safepoints "-XX:+UseParallelGC -Xmx128m" "safepoints 4 4 200"

# Six other processes want the JVM's only CPU.
for _ in 1 2 3 4 5 6; do taskset -c 0 timeout 6 sh -c 'while :; do :; done' & done
taskset -c 0 java -cp classes "-Xlog:gc*:file=Serial-starved.log::filecount=0" -XX:+UseSerialGC -Xmx256m Shop churn 5 20 200
wait
