package tables

import (
	"math"
	"slices"
	"sort"
)

// A Mapping translates the addresses from First to Last, both included, by
// adding Delta. Any part of it has the same Delta, which makes splitting trivial.
type Mapping struct{ First, Last, Delta uint64 }

// maxBlock bounds how many mappings one change moves.
const maxBlock = 256

// Mappings is a set of disjoint mappings. The zero value is empty.
type Mappings struct {
	blocks [][]Mapping // sorted; none is empty
}

// Clone returns an independent copy.
func (m *Mappings) Clone() Mappings {
	blocks := slices.Clone(m.blocks)
	for i, block := range blocks {
		blocks[i] = slices.Clone(block)
	}
	return Mappings{blocks}
}

// Add replaces whatever is mapped in the range of mapping.
func (m *Mappings) Add(mapping Mapping) {
	m.Remove(mapping.First, mapping.Last)
	m.insert(mapping)
}

// Remove unmaps first to last and keeps the parts of mappings that stick out.
func (m *Mappings) Remove(first, last uint64) {
	for {
		b, i := m.search(first)
		if b == len(m.blocks) || m.blocks[b][i].First > last {
			return
		}
		old := m.blocks[b][i]
		if m.blocks[b] = slices.Delete(m.blocks[b], i, i+1); len(m.blocks[b]) == 0 {
			m.blocks = slices.Delete(m.blocks, b, b+1)
		}
		if old.First < first {
			m.insert(Mapping{old.First, first - 1, old.Delta})
		}
		if old.Last > last {
			m.insert(Mapping{last + 1, old.Last, old.Delta})
		}
	}
}

// Around returns the mapping of an address, or else the whole gap that it is in.
func (m *Mappings) Around(address uint64) (around Mapping, mapped bool) {
	gap := Mapping{Last: math.MaxUint64}
	b, i := m.search(address)
	if b < len(m.blocks) {
		next := m.blocks[b][i]
		if next.First <= address {
			return next, true
		}
		gap.Last = next.First - 1
	}
	if i > 0 {
		gap.First = m.blocks[b][i-1].Last + 1
	} else if b > 0 {
		gap.First = m.lastOf(b-1) + 1
	}
	return gap, false
}

func (m *Mappings) lastOf(b int) uint64 { return m.blocks[b][len(m.blocks[b])-1].Last }

// search returns the place of the first mapping that does not end before address.
func (m *Mappings) search(address uint64) (b, i int) {
	b = sort.Search(len(m.blocks), func(b int) bool { return m.lastOf(b) >= address })
	if b == len(m.blocks) {
		return b, 0
	}
	block := m.blocks[b]
	return b, sort.Search(len(block), func(i int) bool { return block[i].Last >= address })
}

// insert adds a mapping that overlaps no other.
func (m *Mappings) insert(mapping Mapping) {
	if len(m.blocks) == 0 {
		m.blocks = append(m.blocks, []Mapping{mapping})
		return
	}
	b, i := m.search(mapping.First)
	if b == len(m.blocks) {
		b, i = b-1, len(m.blocks[b-1])
	}
	block := slices.Insert(m.blocks[b], i, mapping)
	if len(block) > maxBlock {
		m.blocks = slices.Insert(m.blocks, b+1, slices.Clone(block[maxBlock/2:]))
		block = block[:maxBlock/2]
	}
	m.blocks[b] = block
}
