// Each goroutine parks, and so may change threads, between two system calls.
package main

import (
	"sync"
	"syscall"
	"time"
)

//go:noinline
func visit() {
	syscall.Getppid()
	time.Sleep(time.Millisecond)
	syscall.Getppid()
}

func main() {
	var group sync.WaitGroup

	for i := 0; i < 20; i++ {
		group.Add(2)
		go func() {
			defer group.Done()
			visit()
		}()
		go func() {
			defer group.Done()
			syscall.Getuid()
		}()
	}
	group.Wait()
}
