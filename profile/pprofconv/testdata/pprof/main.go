// Command pprof is google/pprof, which unlike "go tool pprof" can name the functions of C++.
package main

import (
	"log"

	"github.com/google/pprof/driver"
)

func main() {
	if err := driver.PProf(new(driver.Options)); err != nil {
		log.Fatal(err)
	}
}
