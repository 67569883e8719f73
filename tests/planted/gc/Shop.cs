// A request loop with one planted problem: `Shop PROBLEM SECONDS`.
using System;
using System.Collections.Generic;
using System.Threading;

var (problem, end) = (args[0], DateTime.UtcNow.AddSeconds(int.Parse(args[1])));
var (cache, kept, recent) = (new byte[4096][], new List<byte[]>(), new byte[1][]);
for (var tick = 1; DateTime.UtcNow < end; tick++)
{
    for (var i = 0; i < 30; i++) recent[0] = new byte[1000];
    cache[tick % cache.Length] = new byte[1000];
    for (var i = 0; i < 12 && problem == "leak"; i++) kept.Add(new byte[1000]);
    if (problem == "explicit" && tick % 400 == 0) GC.Collect();
    if (problem == "large" && tick % 20 == 0) recent[0] = new byte[2 << 20];
    Thread.Sleep(1);
}
