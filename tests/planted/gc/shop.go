// A request loop with one planted problem: `shop PROBLEM SECONDS CACHE_MIB KIB_PER_MILLISECOND`.
package main

import (
	"os"
	"runtime"
	"strconv"
	"time"
)

type item struct {
	next *item
	text [120]byte
}

var kept, sink *item

func kibibytes(count int, list *item) *item {
	for range count * 8 {
		list = &item{next: list}
	}
	return list
}

func number(position int) int {
	value, _ := strconv.Atoi(os.Args[position])
	return value
}

func main() {
	problem, end := os.Args[1], time.Now().Add(time.Duration(number(2))*time.Second)
	cache := make([]*item, number(3)*1024)
	for i := 0; i < len(cache) && problem != "filling"; i++ {
		cache[i] = kibibytes(1, nil)
	}
	for tick := 1; time.Now().Before(end); tick++ {
		sink = kibibytes(number(4), nil)
		for i := range 12 {
			cache[(tick*12+i)%len(cache)] = kibibytes(1, nil)
		}
		if problem == "leak" {
			kept = kibibytes(8, kept)
		}
		if problem == "explicit" && tick%200 == 0 {
			runtime.GC()
		}
		time.Sleep(time.Millisecond)
	}
}
