package tables

const (
	granuleBits = 20 // an entry covers part of one MiB of addresses
	entryBits   = 7
	usedBits    = 12
)

// A MappingCache remembers the mappings of recent addresses, as a CPU's TLB
// does. The zero value is empty.
type MappingCache struct {
	entries [1 << entryBits]struct{ first, size, delta uint64 }
	used    [1 << usedBits / 64]uint64 // a Bloom filter of every granule that has had an entry
}

func hashGranule(granule uint64, bits int) uint64 {
	return granule * 0x9e37_79b9_7f4a_7c15 >> (64 - bits)
}

// Translate applies the remembered mapping of an address, if there is one.
func (c *MappingCache) Translate(address uint64) (uint64, bool) {
	e := &c.entries[hashGranule(address>>granuleBits, entryBits)]
	return address + e.delta, address-e.first < e.size
}

// Remember notes that address lies in m.
func (c *MappingCache) Remember(address uint64, m Mapping) {
	const inGranule = 1<<granuleBits - 1
	first, last := max(m.First, address&^inGranule), min(m.Last, address|inGranule)
	e := &c.entries[hashGranule(address>>granuleBits, entryBits)]
	e.first, e.size, e.delta = first, last-first+1, m.Delta
	bit := hashGranule(address>>granuleBits, usedBits)
	c.used[bit/64] |= 1 << (bit % 64)
}

// Forget drops the entries of first to last. It reports whether any of those
// addresses may ever have been translated.
func (c *MappingCache) Forget(first, last uint64) (used bool) {
	first, last = first>>granuleBits, last>>granuleBits
	if last-first >= 1<<usedBits {
		clear(c.entries[:])
		return true
	}
	for granule := first; granule <= last; granule++ {
		if bit := hashGranule(granule, usedBits); c.used[bit/64]&(1<<(bit%64)) != 0 {
			c.entries[hashGranule(granule, entryBits)].size = 0
			used = true
		}
	}
	return used
}
