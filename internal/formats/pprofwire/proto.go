package pprofwire

import (
	"bytes"
	"errors"
	"fmt"

	pprof "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

// Each of these costs the parser some tens of bytes, and a file as little as one.
const (
	maxFields         = 1 << 22
	maxNumbers        = 1 << 26 // locations and values in samples
	maxLabelsAndLines = 1 << 24
)

// An outline is what the outermost fields at the start of some data hold.
type outline struct {
	whole  int // bytes, up to the end of the last whole field
	fields int
	counts [lastField + 1]int
	alien  bool // it has something that no pprof file has

	numbers, labelsAndLines int
}

func outlineOf(data []byte) (o outline) {
	for s := (bytescan.Scanner{Rest: data}); len(s.Rest) > 0 && o.fields <= maxFields; {
		tag := s.ULEB()
		field, wire, size := tag>>3, tag&7, s.ULEB()
		if field == 0 || field > lastField || wire != wireBytes && (wire != wireNumber || field <= fieldString) {
			o.alien = true
			break
		}
		if wire == wireBytes {
			o.countNested(field, s.Bytes(size))
		}
		if s.Short {
			break
		}
		o.whole = len(data) - len(s.Rest)
		o.fields++
		o.counts[field]++
	}
	return o
}

func (o *outline) countNested(outer uint64, message []byte) {
	if outer != fieldSample && outer != fieldLocation {
		return
	}
	for s := (bytescan.Scanner{Rest: message}); len(s.Rest) > 0; {
		field, value := nextField(&s)
		switch {
		case outer == fieldSample && field == sampleLabel, outer == fieldLocation && field == locationLine:
			o.labelsAndLines++
		case outer == fieldSample:
			for _, b := range value {
				o.numbers += int(^b >> 7) // only the last byte of a varint lacks the high bit
			}
		}
	}
}

// nextField returns the bytes of a field's content, or of its varint.
func nextField(s *bytescan.Scanner) (field uint64, value []byte) {
	tag := s.ULEB()
	start := s.Rest
	number := s.ULEB()
	if tag&7 == wireBytes {
		return tag >> 3, s.Bytes(number)
	}
	return tag >> 3, start[:len(start)-len(s.Rest)]
}

func isProto(data []byte) bool {
	// Text can pass for fields, but has none of the small bytes that start a nested one.
	o := outlineOf(data)
	return !o.alien && o.fields > 0 && bytes.ContainsAny(data[:o.whole], "\x00\x01\x02\x08\x10")
}

func parseProto(data []byte, cut bool) (*File, error) {
	o := outlineOf(data)
	switch {
	case o.alien:
		return nil, errors.New("it is corrupt, or not in pprof's binary format")
	case o.fields > maxFields:
		return nil, fmt.Errorf("it has more than the limit of %d samples, locations, functions and strings", maxFields)
	case o.numbers > maxNumbers:
		return nil, fmt.Errorf("its samples have more than the limit of %d locations and values", maxNumbers)
	case o.labelsAndLines > maxLabelsAndLines:
		return nil, fmt.Errorf("it has more than the limit of %d labels and lines", maxLabelsAndLines)
	case !cut && o.whole == len(data):
		return decode(data)
	}
	if o.counts[fieldString] > 0 && o.counts[fieldSampleType] > 0 {
		profileStrings.unsetLost(data[:o.whole], uint64(o.counts[fieldString]))
		if f, err := decode(data[:o.whole]); err == nil {
			return f, fmt.Errorf("%w within its names, so some functions may show as addresses", errCutShort)
		}
	}
	return nil, fmt.Errorf("%w before its names, which come last, so nothing in it is whole", errCutShort)
}

func decode(data []byte) (*File, error) {
	p, err := pprof.ParseUncompressed(data)
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		return nil, fmt.Errorf("it is corrupt: %w", err)
	}
	return &File{Profile: p}, nil
}

// stringFields are the fields of a message that lead to the table of strings. A
// field that maps to nil is an index into it, and any other is a nested message.
type stringFields map[uint64]stringFields

var profileStrings = stringFields{
	fieldSampleType: {valueTypeType: nil, valueTypeUnit: nil},
	fieldPeriodType: {valueTypeType: nil, valueTypeUnit: nil},
	fieldSample:     {sampleLabel: {labelKey: nil, labelText: nil, labelUnit: nil}},
	fieldMapping:    {mappingFile: nil, mappingBuildID: nil},
	fieldFunction:   {functionName: nil, functionSystemName: nil, functionFile: nil},
	fieldDropFrames: nil, fieldKeepFrames: nil, fieldComment: nil, fieldDefaultSampleType: nil, fieldDocURL: nil,
}

// unsetLost sets to 0, which means "not given", each index past the strings that a cut has left.
func (fields stringFields) unsetLost(message []byte, left uint64) {
	for s := (bytescan.Scanner{Rest: message}); len(s.Rest) > 0; {
		field, value := nextField(&s)
		if nested, ok := fields[field]; nested != nil {
			nested.unsetLost(value, left)
		} else if ok {
			unsetIndexes(value, left)
		}
	}
}

// unsetIndexes keeps the length of each varint, so that nothing around it moves.
func unsetIndexes(varints []byte, left uint64) {
	for s := (bytescan.Scanner{Rest: varints}); len(s.Rest) > 0; {
		start := s.Rest
		if s.ULEB() < left {
			continue
		}
		for i := range len(start) - len(s.Rest) {
			start[i] &= 0x80
		}
	}
}
