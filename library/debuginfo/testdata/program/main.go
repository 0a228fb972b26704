// Command program imports nothing, so that each toolchain has only its runtime to compile.
package main

var total int

// generated has lines in another file, as the output of a parser generator has.
func generated(n int) {
	total += n
//line grammar.y:100
	total *= n + total
//line main.go:12
}

//go:noinline
func caller(n int) { generated(n) }

func main() {
	caller(3)
	println(total)
}
