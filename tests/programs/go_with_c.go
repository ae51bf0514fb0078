// Goroutines call C, which computes and then calls back into Go.
package main

/*
extern void calledBack(void);

static void work(void)
{
	for (volatile long i = 0; i < 30000000; i++)
		continue;
	calledBack();
}
*/
import "C"

import "time"

//go:noinline
func nap() { time.Sleep(10 * time.Millisecond) }

//export calledBack
func calledBack() { nap() }

//go:noinline
func callC() { C.work() }

func main() {
	done := make(chan bool)
	for i := 0; i < 2; i++ {
		go func() {
			for j := 0; j < 3; j++ {
				callC()
			}
			done <- true
		}()
	}
	<-done
	<-done
}
