// Package errgroup gives a goroutine the same outermost frame as golang.org/x/sync/errgroup does.
package errgroup

// A Group runs one function.
type Group struct{ result chan error }

// Go starts it.
func (g *Group) Go(f func() error) {
	g.result = make(chan error)
	go func() { g.result <- f() }()
}

// Wait returns its result.
func (g *Group) Wait() error { return <-g.result }
