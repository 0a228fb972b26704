package main

import (
	"fmt"
	"os"
	"slices"
)

func main() { fmt.Println(slices.Sorted(slices.Values(os.Args))) }
