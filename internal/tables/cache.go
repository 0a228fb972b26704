package tables

const (
	cacheBits   = 7
	granuleBits = 20 // addresses in one MiB share an entry
)

// A MappingCache remembers the mappings of recent addresses, as a CPU's TLB
// does. The zero value is empty.
type MappingCache [1 << cacheBits]struct{ first, size, delta uint64 }

func cacheIndex(address uint64) uint64 {
	return address >> granuleBits * 0x9e37_79b9_7f4a_7c15 >> (64 - cacheBits)
}

// Translate applies the remembered mapping of an address, if there is one.
func (c *MappingCache) Translate(address uint64) (uint64, bool) {
	e := &c[cacheIndex(address)]
	return address + e.delta, address-e.first < e.size
}

// Remember notes that address lies in m.
func (c *MappingCache) Remember(address uint64, m Mapping) {
	e := &c[cacheIndex(address)]
	e.first, e.size, e.delta = m.First, m.Last-m.First+1, m.Delta
}

// Forget drops the entries that touch first to last, and no others.
func (c *MappingCache) Forget(first, last uint64) {
	for i := range c {
		if e := &c[i]; first-e.first < e.size || e.first-first <= last-first {
			e.size = 0
		}
	}
}
