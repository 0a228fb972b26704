// Package release has the tests of what every release must keep: the exported
// names and flags, the saved profiles, and the ways to install it. It has no code.
package release
