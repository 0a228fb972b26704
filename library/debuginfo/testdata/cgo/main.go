package main

// int inC(int n) { return n + 1; }
import "C"

func main() { println(C.inC(1)) }
