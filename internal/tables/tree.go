package tables

// A Tree interns paths of keys. Node 0 is the empty path, and a parent's number
// is below its children's. Keys must be below 1<<63.
//
// The new nodes of a path are added one after another, so nine nodes in ten are
// the child of the row before them. Those are found by looking at that row,
// and only the others, the branches, are in a hash table. The table stays small
// enough for the CPU's cache, and most of a lookup is a sequential read.
type Tree struct {
	// keys has one row more than there are nodes, so that the row after any node
	// can be read.
	keys     []uint64
	parents  []uint32
	branches []branch // by linear probing; under half full
	used     int      // of branches
	// unindexed is the first node that Append has left out of branches, or 0.
	unindexed uint32
}

// followsParent marks the key of a node whose parent is the row before it.
const followsParent = 1 << 63

type branch struct{ parent, node uint32 }

// NewTree returns a tree that holds only node 0.
func NewTree() Tree {
	return Tree{keys: make([]uint64, 2), parents: make([]uint32, 1), branches: make([]branch, 16)}
}

// Len returns the number of nodes, node 0 included.
func (t *Tree) Len() int { return len(t.parents) }

// Reserve makes room for n more nodes, which saves growing to that in steps.
func (t *Tree) Reserve(n int) { t.keys, t.parents = grown(t.keys, n), grown(t.parents, n) }

// Key returns the last key of a node's path.
func (t *Tree) Key(node uint32) uint64 { return t.keys[node] &^ followsParent }

// Parent returns the node whose path is one key shorter.
func (t *Tree) Parent(node uint32) uint32 { return t.parents[node] }

// Child returns the child of parent with that key, and adds it if it is new.
func (t *Tree) Child(parent uint32, key uint64) uint32 {
	if t.keys[parent+1] == key|followsParent {
		return parent + 1
	}
	if t.unindexed != 0 {
		t.index()
	}
	if int(parent) == len(t.parents)-1 { // the newest node has no children
		return t.add(parent, key)
	}
	node := t.branch(parent, key).node
	if node == 0 {
		node = t.add(parent, key)
		t.addBranch(branch{parent, node})
	}
	return node
}

// branch returns where the child is, or where there is room for it.
func (t *Tree) branch(parent uint32, key uint64) *branch {
	mask := uint64(len(t.branches) - 1)
	for i := hash(key, parent); ; i++ {
		if b := &t.branches[i&mask]; b.node == 0 || b.parent == parent && t.keys[b.node] == key {
			return b
		}
	}
}

// Append adds a child even if parent has one with that key. It leaves the hashing to the next Child.
func (t *Tree) Append(parent uint32, key uint64) uint32 {
	node := t.add(parent, key)
	if t.unindexed == 0 {
		t.unindexed = node
	}
	return node
}

func (t *Tree) add(parent uint32, key uint64) uint32 {
	node := uint32(len(t.parents))
	if parent == node-1 {
		key |= followsParent
	}
	t.keys, t.parents = append(grown(t.keys, 1), 0), append(grown(t.parents, 1), parent)
	t.keys[node] = key
	return node
}

func (t *Tree) index() {
	for node := t.unindexed; int(node) < len(t.parents); node++ {
		if t.keys[node]&followsParent == 0 {
			t.addBranch(branch{t.parents[node], node})
		}
	}
	t.unindexed = 0
}

func (t *Tree) addBranch(b branch) {
	t.used++
	if 2*t.used > len(t.branches) {
		old := t.branches
		t.branches = make([]branch, 2*len(old))
		for _, b := range old {
			if b.node != 0 {
				*t.branch(b.parent, t.keys[b.node]) = b
			}
		}
	}
	*t.branch(b.parent, t.keys[b.node]) = b
}
