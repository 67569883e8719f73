// A gateway with a fixed routing table and a cache of responses.
package main

import (
	"flag"
	"strconv"
	"time"
)

type route struct {
	target string
	hits   *int
}

var response []byte

func main() {
	size := flag.Int("routes", 20000, "the size of the routing table")
	keep := flag.Int("keep", 1000, "the most responses to cache, or 0 for no limit")
	rate := flag.Int("rate", 2000, "requests per second")
	seconds := flag.Int("seconds", 8, "how long to serve")
	flag.Parse()

	routes := map[string]*route{}
	for i := 0; i < *size; i++ {
		routes["/v1/"+strconv.Itoa(i)] = &route{"backend-" + strconv.Itoa(i), new(int)}
	}
	cache := map[int][]byte{}
	start := time.Now()
	for id := 0; time.Since(start) < time.Duration(*seconds)*time.Second; id++ {
		*routes["/v1/"+strconv.Itoa(id%*size)].hits++
		for part := 0; part < 20; part++ {
			response = make([]byte, 4096)
		}
		cache[id] = response
		if *keep > 0 {
			delete(cache, id-*keep)
		}
		due := start.Add(time.Duration(id) * time.Second / time.Duration(*rate))
		if ahead := time.Until(due); ahead > 2*time.Millisecond {
			time.Sleep(ahead)
		}
	}
}
