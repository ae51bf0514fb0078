// Go's runtime calls the functions that these defer.
package main

var effects int
var nowhere *int

//go:noinline
func deeper() { effects++ }

//go:noinline
func cleanUp() { deeper() }

//go:noinline
func rescue() { _ = recover() }

// A defer in a loop is not compiled into a plain call.
//
//go:noinline
func loops() {
	for i := 0; i < 2; i++ {
		defer cleanUp()
	}
}

//go:noinline
func fault() { effects = *nowhere }

//go:noinline
func survives() {
	defer rescue()
	fault()
}

//go:noinline
func makesRoom(depth int) {
	var room [1024]int
	if room[effects] = depth; depth > 0 {
		makesRoom(depth - 1)
	}
	effects = room[1]
}

func main() {
	makesRoom(8)
	loops()
	survives()
}
