// Package handle defines the opaque values that pass between the exported
// packages. Each of those declares its own type on top of one from here, so
// package profile can make and read handles while users cannot forge them.
package handle

import "sync/atomic"

// An Owner identifies one profile. No profile has the zero Owner.
type Owner uint32

var lastOwner atomic.Uint32

// NewOwner returns an Owner that differs from the previous four billion.
func NewOwner() Owner {
	for {
		if o := lastOwner.Add(1); o != 0 {
			return Owner(o)
		}
	}
}

// A Ref is a row in one of a profile's tables. The type parameter names the
// table, so that one kind of handle does not convert to another.
type Ref[Table any] struct {
	_     [0]Table
	owner Owner
	index uint32
}

// The tables that a Ref can point into.
type (
	Strings    struct{}
	Libraries  struct{}
	Categories struct{}
	Stacks     struct{}
	Schemas    struct{}
	LabelSets  struct{}
)

// Make returns the Ref of a row.
func Make[Table any](owner Owner, index uint32) Ref[Table] {
	return Ref[Table]{owner: owner, index: index}
}

// Owner returns the profile that made r, or zero for the zero Ref.
func (r Ref[Table]) Owner() Owner { return r.owner }

// Index returns the row.
func (r Ref[Table]) Index() uint32 { return r.index }
