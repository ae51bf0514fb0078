// Names that are invalid expressions, or expressions that match other names too.
package main

type Box struct{ n int }
type BigBox struct{ n int }

//go:noinline
func (b *Box) Get() int { return b.n }

//go:noinline
func (b *Box) GetAll() int { return b.n + 1 }

//go:noinline
func (b *BigBox) Get() int { return b.n + 2 }

//go:noinline
func work() int { return 3 }

//go:noinline
func worker() int { return 4 }

//go:noinline
func first[T any](items []T) T { return items[0] }

func main() {
	box := &Box{1}
	println(box.Get() + box.GetAll() + (&BigBox{1}).Get() + work() + worker() + first([]int{5}))
}
