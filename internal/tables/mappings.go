package tables

import (
	"iter"
	"math"
	"slices"
	"sort"
)

// A Mapping translates the addresses from First to Last, both included, by
// adding Delta. Any part of it has the same Delta, which makes splitting trivial.
type Mapping struct{ First, Last, Delta uint64 }

// maxBlock bounds how many mappings one change moves or copies.
const maxBlock = 64

// Mappings is a set of disjoint mappings. The zero value is empty.
type Mappings struct {
	blocks []*mappingBlock // sorted; none is empty
	// owner marks the blocks that this set may change, as no clone has them.
	// It is nil while the list of blocks is shared too.
	owner *byte
}

type mappingBlock struct {
	items []Mapping
	owner *byte
}

// Clone returns an independent copy. The two share their memory until one is
// changed, so this takes no time, but it counts as a change of m for other goroutines.
func (m *Mappings) Clone() Mappings {
	m.owner = nil
	return *m
}

// writable returns block b, after copying it if a clone may have it.
func (m *Mappings) writable(b int) *mappingBlock {
	if m.owner == nil {
		m.blocks, m.owner = slices.Clone(m.blocks), new(byte)
	}
	if m.blocks[b].owner != m.owner {
		m.blocks[b] = &mappingBlock{slices.Clone(m.blocks[b].items), m.owner}
	}
	return m.blocks[b]
}

// All yields the mappings by address. The loop's body must not change m.
func (m *Mappings) All() iter.Seq[Mapping] {
	return func(yield func(Mapping) bool) {
		for _, block := range m.blocks {
			for _, mapping := range block.items {
				if !yield(mapping) {
					return
				}
			}
		}
	}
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
		if b == len(m.blocks) || m.blocks[b].items[i].First > last {
			return
		}
		block := m.writable(b)
		old := block.items[i]
		block.items = slices.Delete(block.items, i, i+1)
		if len(block.items) == 0 {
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
		next := m.blocks[b].items[i]
		if next.First <= address {
			return next, true
		}
		gap.Last = next.First - 1
	}
	if i > 0 {
		gap.First = m.blocks[b].items[i-1].Last + 1
	} else if b > 0 {
		gap.First = m.blocks[b-1].last() + 1
	}
	return gap, false
}

func (b *mappingBlock) last() uint64 { return b.items[len(b.items)-1].Last }

// search returns the place of the first mapping that does not end before address.
func (m *Mappings) search(address uint64) (b, i int) {
	b = sort.Search(len(m.blocks), func(b int) bool { return m.blocks[b].last() >= address })
	if b == len(m.blocks) {
		return b, 0
	}
	items := m.blocks[b].items
	return b, sort.Search(len(items), func(i int) bool { return items[i].Last >= address })
}

// insert adds a mapping that overlaps no other.
func (m *Mappings) insert(mapping Mapping) {
	if len(m.blocks) == 0 {
		m.owner = new(byte)
		m.blocks = []*mappingBlock{{[]Mapping{mapping}, m.owner}}
		return
	}
	b, i := m.search(mapping.First)
	if b == len(m.blocks) {
		b, i = b-1, len(m.blocks[b-1].items)
	}
	block := m.writable(b)
	block.items = slices.Insert(block.items, i, mapping)
	if len(block.items) > maxBlock {
		m.blocks = slices.Insert(m.blocks, b+1, &mappingBlock{slices.Clone(block.items[maxBlock/2:]), m.owner})
		block.items = block.items[:maxBlock/2]
	}
}
