package live_test

import (
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/fxprof/fxprof/profile/live"
)

func ExampleStart() {
	recording, err := live.Start()
	if err != nil {
		log.Fatal(err)
	}
	time.Sleep(10 * time.Millisecond) // the program's work

	p, err := recording.Stop() // or recording.Save("profile.json.gz")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Options().ImportedFrom)
	// Output: Go execution trace
}

func ExampleHandler() {
	admin := http.NewServeMux()
	admin.Handle("/debug/fxprof", live.Handler())
	// curl -o profile.json.gz 'localhost:6060/debug/fxprof?seconds=10'
	log.Fatal(http.ListenAndServe("localhost:6060", admin))
}

func ExampleFlightRecorder() {
	flight, err := live.StartFlightRecorder(live.FlightOptions{Last: 5 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	defer flight.Stop()

	began := time.Now()
	time.Sleep(20 * time.Millisecond) // a request
	if time.Since(began) > 10*time.Millisecond {
		snapshot, err := flight.Snapshot()
		if err != nil {
			log.Fatal(err)
		}
		start, _ := snapshot.Window()
		fmt.Println("the slow request is in it:", start.Before(began.Add(time.Millisecond)))
	}
	// Output: the slow request is in it: true
}
