package code

import (
	"slices"

	"github.com/fxprof/fxprof/internal/unwind"
)

// A walk is the unwind.Code of one sample. It keeps what it has found for the
// unwinder, so that no address is looked up twice.
type walk struct {
	space *Space
	time  int64
	found []foundAddress
}

type foundAddress struct {
	address uint64
	module  *Module
	rel     uint32
}

func (w *walk) At(address uint64) (*unwind.Module, uint32, bool) {
	m, rel := w.space.find(address)
	if m == nil {
		return nil, 0, false
	}
	w.found = append(w.found, foundAddress{address, m, rel})
	rules, rel := m.source.rules(rel, w.time)
	return rules, rel, true
}

// place takes the frames in the order in which the unwinder asked about them.
func (w *walk) place(address uint64, found *[]foundAddress) Place {
	if address == unwind.Gap {
		return Place{Module: gap}
	}
	for i, f := range *found {
		if f.address == address {
			*found = (*found)[i+1:]
			return f.module.source.place(f.module, f.rel)
		}
	}
	if m, rel := w.space.find(address); m != nil {
		return m.source.place(m, rel)
	}
	return Place{Address: address}
}

// Unwind puts the stack of a sample into a Stack, whose memory it uses again. t is
// the sample's time on the clock of the records, and kernel its kernel chain, leaf first.
func (s *Space) Unwind(into *Stack, t int64, user unwind.Snapshot, kernel []uint64) {
	c := s.catalog
	w := &c.walk
	*w = walk{s, t, w.found[:0]}
	addresses, whole := c.unwinder.Unwind(w, user)
	if len(addresses) == 1 && len(w.found) == 0 && len(kernel) > 0 {
		addresses, whole = nil, true // during an exec, the registers are still the old program's
	}
	places, found := into.Places[:0], w.found
	for _, address := range addresses {
		places = append(places, w.place(address, &found))
	}
	slices.Reverse(places)
	for i, address := range slices.Backward(kernel) {
		if i > 0 {
			address-- // into the call
		}
		places = append(places, c.kernelPlace(address))
	}
	*into = Stack{places, !whole}
}
