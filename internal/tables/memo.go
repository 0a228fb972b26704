package tables

import (
	"hash/maphash"
	"unsafe"
)

const (
	memoPlaceBits = 20 // the copies take at most 2^20 words: 8 MiB
	memoPlaceMask = 1<<memoPlaceBits - 1
	memoChunk     = 1 << 13 // words that are allocated at once
	memoSlots     = 1 << 16
	memoEntries   = memoSlots * 5 / 8

	// A full Memo starts afresh after this many more misses. Doing so at once would
	// keep throwing out the hot entries of a steady program.
	memoPatience = 1 << 17
)

// An entry is a header and then the copy of its words.
const (
	entryVersion = iota
	entryLengthAndNode
	entryHeader
)

// A Memo remembers the nodes of whole stacks in the form in which a producer gave
// them. A hit costs two cache misses, where walking the Tree costs two for each
// branch. It is exact, as it compares against a copy, and it is bounded.
// The zero Memo is empty.
type Memo struct {
	// Each slot is 0, or bits of the hash above the place of an entry.
	slots *[memoSlots]uint32
	// Slices, because the nil check of an array pointer would be one more cache miss.
	chunks [1 << memoPlaceBits / memoChunk][]uint64
	next   uint32 // the place of the next entry

	entries, refused int
}

// A MemoQuery is a stack to look up.
type MemoQuery struct {
	Words []uint64
	// Version says what the words mean. An entry of another version is stale.
	Version uint64
	// Group keeps apart the entries of versions that are in use at the same time.
	Group uint64
}

var memoSeed = maphash.MakeSeed()

// asText lets the runtime's vector code hash and compare words. The result must
// not outlive the call.
func asText(words []uint64) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// Node returns the node that find returned for the same words and version, and
// otherwise calls it. The node is remembered only if find says to keep it.
func (m *Memo) Node(q MemoQuery, find func() (node uint32, keep bool)) uint32 {
	if m.slots == nil {
		m.slots, m.next = new([memoSlots]uint32), 1
	}
	text := asText(q.Words)
	h := maphash.String(memoSeed, text) + q.Group*0x9e37_79b9_7f4a_7c15
	tag := uint32(h>>32) &^ memoPlaceMask
	var entry []uint64
	for ; m.slots[h%memoSlots] != 0; h++ {
		slot := m.slots[h%memoSlots]
		if slot&^memoPlaceMask != tag {
			continue
		}
		e := m.entry(slot & memoPlaceMask)
		// Comparing first starts all the loads at once, without waiting for the header.
		if end := entryHeader + len(q.Words); end <= len(e) && asText(e[entryHeader:end]) == text && int(e[entryLengthAndNode]>>32) == len(q.Words) {
			if e[entryVersion] == q.Version {
				return uint32(e[entryLengthAndNode])
			}
			entry = e
			break
		}
	}
	node, keep := find()
	if keep && entry == nil {
		entry = m.add(&m.slots[h%memoSlots], tag, q.Words)
	}
	if keep && entry != nil {
		entry[entryVersion], entry[entryLengthAndNode] = q.Version, uint64(len(q.Words))<<32|uint64(node)
	}
	return node
}

func (m *Memo) entry(place uint32) []uint64 { return m.chunks[place/memoChunk][place%memoChunk:] }

// add copies words into a new entry and returns it, or nil if there is no room.
func (m *Memo) add(slot *uint32, tag uint32, words []uint64) []uint64 {
	if entryHeader+len(words) > memoChunk {
		return nil
	}
	place, size := m.next, uint32(entryHeader+len(words))
	if place%memoChunk+size > memoChunk {
		place += memoChunk - place%memoChunk
	}
	if place > memoPlaceMask || m.entries == memoEntries {
		m.refused++
		if m.refused == memoPatience {
			clear(m.slots[:])
			m.next, m.entries, m.refused = 1, 0, 0
		}
		return nil
	}
	if m.chunks[place/memoChunk] == nil {
		m.chunks[place/memoChunk] = make([]uint64, memoChunk)
	}
	*slot, m.next = tag|place, place+size
	m.entries++
	entry := m.entry(place)
	copy(entry[entryHeader:], words)
	return entry
}
