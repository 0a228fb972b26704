// Command spawn works a little, starts some children that end at once, and then runs its arguments.
package main

import (
	"log"
	"os"
	"os/exec"
	"time"
)

func main() {
	for end := time.Now().Add(30 * time.Millisecond); time.Now().Before(end); {
	}
	for range 50 {
		exec.Command("true").Run()
	}
	if err := exec.Command(os.Args[1], os.Args[2:]...).Run(); err != nil {
		log.Fatal(err)
	}
}
