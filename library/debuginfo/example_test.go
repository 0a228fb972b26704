package debuginfo_test

import (
	"fmt"
	"log"

	"github.com/fxprof/fxprof/library"
	"github.com/fxprof/fxprof/library/debuginfo"
)

func ExampleOpen() {
	info, err := library.FromFile("/usr/lib/x86_64-linux-gnu/libc.so.6")
	if err != nil {
		log.Fatal(err)
	}
	r, err := debuginfo.Open(info, debuginfo.Options{SymbolDirs: []string{"symbols"}})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	resolutions, err := r.Resolve([]uint32{0x3_fe00})
	if err != nil {
		log.Fatal(err)
	}
	for _, l := range resolutions[0].Locations { // outermost first
		fmt.Println(l.Function, l.File, l.Line)
	}
}
