package library_test

import (
	"fmt"
	"log"
	"os"

	"github.com/fxprof/fxprof/library"
)

func ExampleFromFile() {
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	info, err := library.FromFile(self)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Path == self, info.BaseAVMA <= info.AVMARange.Start, len(info.DebugID.String()))
	// Output: true true 33
}

func ExampleIDsFromBuildID() {
	fmt.Println(library.IDsFromBuildID([]byte{1, 2, 3, 4, 5, 6, 7, 8}))
	// Output: 040302010605080700000000000000000 0102030405060708
}
