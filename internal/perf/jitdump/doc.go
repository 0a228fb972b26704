// Package jitdump reads the file in which a JIT compiler tells perf about the code
// that it makes, as tools/perf/Documentation/jitdump-specification.txt in Linux
// describes it.
//
// A [Reader] follows the file while it grows, and says which code was put where and
// when. It reads a function's name, lines, code and unwind rules only on request,
// since few functions of a large dump are ever sampled.
package jitdump
