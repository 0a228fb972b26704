package symtab_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/fxprof/fxprof/symtab"
)

func ExampleSymbolTable_Lookup() {
	table := symtab.New([]symtab.Symbol{{Address: 0x1000, Size: 0x80, Name: "_ZN6Parser4nextEv"}})
	symbol, ok := table.Lookup(0x1010)
	fmt.Println(symtab.Demangle(symbol.Name), ok)
	// Output: Parser::next() true
}

func ExampleParseKallsyms() {
	modules, err := symtab.ParseKallsyms(strings.NewReader("ffffffff81000000 T vfs_read\nffffffffc0001000 t ext4_read\t[ext4]\n"))
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range modules {
		first, _ := m.Table.Lookup(0)
		fmt.Printf("%s %#x %s\n", m.Name, m.Start, first.Name)
	}
	// Output:
	// [kernel.kallsyms] 0xffffffff81000000 vfs_read
	// ext4 0xffffffffc0001000 ext4_read
}

func ExampleSymbolTable_Symbols() {
	table := symtab.New([]symtab.Symbol{{Address: 0x40, Size: 8, Name: "second"}, {Address: 0x10, Size: 8, Name: "first"}})
	for symbol := range table.Symbols() {
		fmt.Println(symbol.Name)
	}
	// Output:
	// first
	// second
}
