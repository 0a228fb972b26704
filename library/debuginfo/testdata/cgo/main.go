package main

// int inC(int n) { return n + 1; }
import "C"

import "fmt"

func main() { fmt.Println(C.inC(1)) }
