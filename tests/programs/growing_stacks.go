// Goroutines recurse until the runtime has moved their stacks several times.
package main

import "fmt"

//go:noinline
func descend(left int) int {
	var ballast [64]int
	ballast[left%64] = left
	if left == 0 {
		return 0
	}
	return descend(left-1) + ballast[left%64]
}

func main() {
	results := make(chan int)
	for i := 0; i < 4; i++ {
		go func() { results <- descend(99) }()
	}
	for i := 0; i < 4; i++ {
		fmt.Println(<-results)
	}
}
