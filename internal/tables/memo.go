package tables

import "slices"

// A Memo has from 64 KiB to 8 MiB of buckets.
const (
	leastBucketBits = 10
	mostBuckets     = 1 << 17
)

// A Memo remembers the nodes of whole stacks, by the Fingerprint of the form in which
// a producer gave them. A hit reads one cache line, where walking the Tree reads two for each
// branch. It is bounded: a full bucket forgets its oldest entry. The zero Memo is empty.
type Memo struct {
	keys    *fingerprintKeys
	buckets []bucket
	added   int
}

// A bucket fills a cache line. Its newest entry comes first.
type bucket [4]memoEntry

// A memoEntry holds all of a Fingerprint but the lowest bits, which its bucket's index has.
type memoEntry struct {
	first  uint64
	second uint32
	node   uint32 // 0 if the entry is free
}

// Fingerprint returns that of at most MaxFingerprintWords words. The version says what they mean.
func (m *Memo) Fingerprint(words []uint64, version uint64) Fingerprint {
	if m.keys == nil {
		m.keys, m.buckets = sharedKeys(), make([]bucket, 1<<leastBucketBits)
	}
	return m.keys.fingerprint(words, version)
}

func (m *Memo) bucket(f Fingerprint) *bucket { return &m.buckets[f.second&uint64(len(m.buckets)-1)] }

// Find returns the node that Add was given, or 0 if it is not remembered.
func (m *Memo) Find(f Fingerprint) (node uint32) {
	b, second := m.bucket(f), uint32(f.second>>leastBucketBits)
	for i := range b {
		// Without a branch, which entry it is costs no misprediction.
		e := &b[i]
		found := e.node
		if e.first^f.first|uint64(e.second^second) != 0 {
			found = 0
		}
		node |= found
	}
	return node
}

// FindAll is Find for each fingerprint.
func (m *Memo) FindAll(fingerprints []Fingerprint, nodes []uint32) {
	// This loop is so short that the CPU starts all its loads before the first has arrived.
	for i, f := range fingerprints {
		nodes[i] = m.bucket(f)[0].node
	}
	for i, f := range fingerprints {
		if nodes[i] != 0 {
			nodes[i] = m.Find(f)
		}
	}
}

// Add remembers the node of a fingerprint that Find does not know.
func (m *Memo) Add(f Fingerprint, node uint32) {
	m.added++
	if m.added > 2*len(m.buckets) && len(m.buckets) < mostBuckets {
		m.grow()
	}
	m.put(f, node)
}

func (m *Memo) put(f Fingerprint, node uint32) {
	b := m.bucket(f)
	*b = bucket{{f.first, uint32(f.second >> leastBucketBits), node}, b[0], b[1], b[2]}
}

func (m *Memo) grow() {
	old := m.buckets
	m.buckets = make([]bucket, 2*len(old))
	for i := range old {
		for _, e := range slices.Backward(old[i][:]) {
			if e.node != 0 {
				m.put(Fingerprint{e.first, uint64(e.second)<<leastBucketBits | uint64(i)%(1<<leastBucketBits)}, e.node)
			}
		}
	}
}
