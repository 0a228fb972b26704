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

// TranslateCallers translates each return address, stepped back by one, into
// the end of keys: the first address into the last key. It stops at the first
// one that it does not remember, and returns how many it has done.
// Inlined, the loop would run out of registers.
//
//go:noinline
func (c *MappingCache) TranslateCallers(keys, returnAddresses []uint64) int {
	_ = c[0]
	last := len(keys) - 1
	for i, address := range returnAddresses {
		key, ok := c.Translate(address - 1)
		if !ok {
			return i
		}
		keys[last-i] = key
	}
	return len(returnAddresses)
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
