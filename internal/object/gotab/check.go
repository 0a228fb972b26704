package gotab

import (
	"iter"
	"math"
)

// sample yields functions that have a property, from all over the table: enough to
// show a change of layout, and few enough to cost nothing. It leaves out C code,
// which has no lines.
func (t *Table) sample(wanted func(Func) bool) iter.Seq[Func] {
	const size = 128
	return func(yield func(Func) bool) {
		for i := 0; i < t.count; i++ {
			f := t.function(i)
			if len(f.record) < atValueTables || u32(f.record, atLines) == 0 || !wanted(f) {
				continue
			}
			if !yield(f) {
				return
			}
			i += t.count / size
		}
	}
}

// isStartOfText reports whether one of a run of strings starts at offset.
func isStartOfText(texts []byte, offset uint32) bool {
	return uint64(offset) < uint64(len(texts)) && (offset == 0 || texts[offset-1] == 0)
}

// end returns the address up to which one of the function's tables has values.
func (f Func) end(table uint32) (end uint64) {
	for r := range f.runs(table) {
		end = r.end
	}
	return end
}

// functionsAreSound reports whether the records of functions agree with the rest
// of the table, as they would not if a field had moved.
func (t *Table) functionsAreSound() (sound bool) {
	for f := range t.sample(func(Func) bool { return true }) {
		end := f.end(u32(f.record, atLines))
		sound = t.text+uint64(u32(f.record, atEntry)) == f.Start &&
			isStartOfText(t.names, u32(f.record, atName)) &&
			f.Start < end && end <= f.End &&
			f.end(u32(f.record, atFiles)) == end &&
			f.FrameSize(f.Start) <= 0 &&
			f.file(f.Start) != ""
		if !sound {
			break
		}
	}
	return sound
}

// inlines reports whether the function has either of the tables of inlined calls.
func (f Func) inlines() bool {
	indexes, tree := f.inlineOffsets()
	return indexes != 0 || tree != noData
}

// inlinesNothing is true of a program that was built with -gcflags=all=-l.
func (t *Table) inlinesNothing() bool {
	for range t.sample(Func.inlines) {
		return false
	}
	return true
}

// inlinedCallsAreSound reports whether inlined calls were found, and each has a
// name, and a call site in the call or function that it lies in.
func (t *Table) inlinedCallsAreSound() (sound bool) {
	for f := range t.sample(Func.inlines) {
		indexes, tree := f.inlineTables()
		for r := range f.runs(indexes) {
			if r.value == notInlined {
				continue
			}
			if r.value < 0 || r.value >= len(tree)/inlinedCallSize {
				return false
			}
			call := tree[r.value*inlinedCallSize:]
			site := f.Start + uint64(u32(call, atCallSite))
			sound = isStartOfText(t.names, u32(call, atCalleeName)) &&
				u32(call, atCalleeName) != 0 &&
				u32(call, atCalleeStartLine) <= math.MaxInt32 &&
				site < f.End &&
				f.value(indexes, site) < r.value // a caller comes before its callees
			if !sound {
				return false
			}
		}
	}
	return sound
}
