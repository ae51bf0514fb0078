// Goroutines that park, move between threads, grow their stacks and end early. Each argument names
// something to do. It imports little, since a new Go first has to compile what it imports.
package main

import (
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

var effects int
var kept []*int

func inGoroutines(count int, work func()) {
	var group sync.WaitGroup
	group.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			defer group.Done()
			work()
		}()
	}
	group.Wait()
}

//go:noinline
func descend(left int, atBottom func()) int {
	var ballast [64]int
	ballast[left%64] = left
	if left == 1 {
		atBottom()
		return 0
	}
	return descend(left-1, atBottom) + ballast[left%64]
}

//go:noinline
func query() { time.Sleep(20 * time.Millisecond) }

// Writes the longest of 40 calls, in nanoseconds, to stderr. Each is deeper than the last.
func timeQueries() {
	var lock sync.Mutex
	var longest time.Duration
	timed := func() {
		start := time.Now()
		query()
		took := time.Since(start)
		lock.Lock()
		defer lock.Unlock()
		if took > longest {
			longest = took
		}
	}
	inGoroutines(8, func() {
		for depth := 1; depth <= 81; depth += 20 {
			descend(depth, timed)
		}
	})
	println("longest", longest)
}

//go:noinline
func blockThread() {
	left := syscall.NsecToTimespec(int64(30 * time.Millisecond))
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
}

//go:noinline
func leave() { runtime.Goexit() }

//go:noinline
func brief() { runtime.Gosched() }

//go:noinline
func compute() {
	for i := 0; i < 1000000; i++ {
		effects += i
	}
}

//go:noinline
func readClock() {
	for i := 0; i < 20000; i++ {
		effects += time.Now().Second()
	}
}

// A large object is allocated on the system stack.
//
//go:noinline
func allocate() {
	for i := 0; i < 100; i++ {
		kept = make([]*int, 5000)
	}
}

//go:noinline
func burn() {
	for start := time.Now(); time.Since(start) < 600*time.Millisecond; {
		compute()
		readClock()
		allocate()
	}
}

// Says that it waits, and returns at the next byte of its input.
//
//go:noinline
func await() {
	os.Stdout.WriteString("waiting\n")
	os.Stdin.Read(make([]byte, 1))
}

//go:noinline
func switchOften() {
	there, back := make(chan bool), make(chan bool)
	go func() {
		for {
			back <- <-there
		}
	}()
	for {
		there <- true
		<-back
	}
}

func main() {
	for _, mode := range os.Args[1:] {
		switch mode {
		case "query":
			timeQueries()
		case "block":
			inGoroutines(2, blockThread)
		case "leave":
			inGoroutines(3, leave)
			time.Sleep(100 * time.Millisecond)
		case "many":
			for i := 0; i < 150; i++ {
				inGoroutines(10, brief)
			}
		case "burn":
			inGoroutines(1, func() { descend(20, burn) })
		case "await":
			await()
		case "switch":
			go switchOften()
		}
	}
}
