package library_test

import (
	"fmt"
	"log"
	"os"

	"github.com/fxprof/fxprof/library"
)

func ExampleDetectLanguage() {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		log.Fatal(err)
	}
	defer self.Close()
	fmt.Println(library.DetectLanguage(self))
	// Output: go
}
