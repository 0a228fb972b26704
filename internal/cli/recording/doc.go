// Package recording runs the command "sampler record". It adds to package record
// what only a program may do: it handles signals, raises its own priority, passes
// on its command's status, and saves files while the sampling goes on.
package recording
