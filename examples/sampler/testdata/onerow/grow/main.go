// Command grow spends its time in runtime.growslice, which has lines in several files.
package main

var sink []int

func main() {
	for i := range 8_000_000 {
		sink = append(sink[:0:0], i)
	}
}
