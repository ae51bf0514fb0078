// A small HTTP server for the sampling benchmark. It listens on a free port of the loopback
// interface, and prints that port.
package main

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"log"
	"net"
	"net/http"
	"sort"
)

type item struct {
	Name  string `json:"name"`
	Price uint32 `json:"price"`
}

func priceOf(name string) uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return hash.Sum32() % 10000
}

func listItems(response http.ResponseWriter, request *http.Request) {
	items := make([]item, 40)
	for i := range items {
		name := fmt.Sprintf("%s%d", request.URL.Path, i)
		items[i] = item{name, priceOf(name)}
	}
	sort.Slice(items, func(a, b int) bool { return items[a].Price < items[b].Price })
	response.Header().Set("Content-Type", "application/json")
	// It fails only if the client has gone.
	_ = json.NewEncoder(response).Encode(items)
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	log.Fatal(http.Serve(listener, http.HandlerFunc(listItems)))
}
