package otlpconv

import (
	"encoding/hex"
	"fmt"
	"slices"

	pprof "github.com/google/pprof/profile"
	otlp "go.opentelemetry.io/proto/slim/otlp/profiles/v1development"
	"google.golang.org/protobuf/proto"

	"github.com/fxprof/fxprof/internal/formats/locations"
	"github.com/fxprof/fxprof/profile"
)

// A dictionaryBuilder fills the tables of one message with what its samples use.
// Index 0 of each table is its zero value, as OTLP demands.
type dictionaryBuilder struct {
	tables otlp.ProfilesDictionary
	size   int // in bytes, roughly
	from   *locations.Exporter

	strings   map[string]int32
	singles   map[profile.Label]int32 // the attributes that have one value
	arrays    map[string]int32        // the other attributes
	links     map[[2]string]int32
	stacks    map[profile.Stack]int32
	locations map[*pprof.Location]int32
	functions map[*pprof.Function]int32
	mappings  map[*pprof.Mapping]int32
}

func newDictionaryBuilder(from *locations.Exporter) *dictionaryBuilder {
	return &dictionaryBuilder{
		tables: otlp.ProfilesDictionary{
			StringTable: []string{""}, AttributeTable: []*otlp.KeyValueAndUnit{{}}, StackTable: []*otlp.Stack{{}},
			LocationTable: []*otlp.Location{{}}, FunctionTable: []*otlp.Function{{}}, MappingTable: []*otlp.Mapping{{}},
			LinkTable: []*otlp.Link{{TraceId: make([]byte, traceIDSize), SpanId: make([]byte, spanIDSize)}},
		},
		from: from, strings: map[string]int32{"": 0}, singles: map[profile.Label]int32{}, arrays: map[string]int32{}, links: map[[2]string]int32{},
		stacks: map[profile.Stack]int32{{}: 0}, locations: map[*pprof.Location]int32{}, functions: map[*pprof.Function]int32{}, mappings: map[*pprof.Mapping]int32{nil: 0},
	}
}

// entryOverhead is the most that the tag and the length of an entry take.
const entryOverhead = 6

// intern returns the index of a key's entry in a table, and makes the entry if the key is new.
func intern[K comparable, E proto.Message](d *dictionaryBuilder, table *[]E, indexes map[K]int32, key K, create func() E) int32 {
	index, known := indexes[key]
	if !known {
		added := create()
		index = int32(len(*table))
		indexes[key], *table, d.size = index, append(*table, added), d.size+proto.Size(added)+entryOverhead
	}
	return index
}

func (d *dictionaryBuilder) text(s string) int32 {
	index, known := d.strings[s]
	if !known {
		index = int32(len(d.tables.StringTable))
		d.strings[s], d.tables.StringTable, d.size = index, append(d.tables.StringTable, validText(s)), d.size+len(s)+entryOverhead
	}
	return index
}

func (d *dictionaryBuilder) valueType(t profile.SampleType) *otlp.ValueType {
	return &otlp.ValueType{TypeStrindex: d.text(t.Name), UnitStrindex: d.text(t.Unit)}
}

// attributes takes labels that are sorted by key.
func (d *dictionaryBuilder) attributes(labels []profile.Label) (indexes []int32) {
	for values := range byKey(labels) {
		create := func() *otlp.KeyValueAndUnit {
			return &otlp.KeyValueAndUnit{KeyStrindex: d.text(values[0].Key), UnitStrindex: d.text(values[0].Unit), Value: valueOf(values...)}
		}
		if len(values) == 1 {
			indexes = append(indexes, intern(d, &d.tables.AttributeTable, d.singles, values[0], create))
		} else {
			indexes = append(indexes, intern(d, &d.tables.AttributeTable, d.arrays, fmt.Sprintf("%#v", values), create))
		}
	}
	return indexes
}

// takeLink returns the link that the labels stand for, if they do, and the other labels.
func (d *dictionaryBuilder) takeLink(labels []profile.Label) (int32, []profile.Label) {
	ids := [2]string{find(labels, traceIDLabel), find(labels, spanIDLabel)}
	if len(ids[0]) != 2*traceIDSize || len(ids[1]) != 2*spanIDSize {
		return 0, labels
	}
	both, err := hex.DecodeString(ids[0] + ids[1])
	if err != nil {
		return 0, labels
	}
	index := intern(d, &d.tables.LinkTable, d.links, ids, func() *otlp.Link { return &otlp.Link{TraceId: both[:traceIDSize], SpanId: both[traceIDSize:]} })
	return index, slices.DeleteFunc(labels, func(l profile.Label) bool { return l.Key == traceIDLabel || l.Key == spanIDLabel })
}

func (d *dictionaryBuilder) stack(s profile.Stack) int32 {
	return intern(d, &d.tables.StackTable, d.stacks, s, func() *otlp.Stack {
		indexes := d.from.AppendStack(nil, s)
		for i, id := range indexes {
			indexes[i] = d.location(d.from.Locations[id-1])
		}
		return &otlp.Stack{LocationIndices: indexes}
	})
}

func (d *dictionaryBuilder) location(l *pprof.Location) int32 {
	return intern(d, &d.tables.LocationTable, d.locations, l, func() *otlp.Location {
		out := &otlp.Location{MappingIndex: d.mapping(l.Mapping), Address: l.Address}
		for _, line := range l.Line {
			out.Lines = append(out.Lines, &otlp.Line{FunctionIndex: d.function(line.Function), Line: line.Line, Column: line.Column})
		}
		if d.from.IsKernel(l.Mapping) {
			out.AttributeIndices = d.attributes([]profile.Label{{Key: keyFrameType, Text: kernelFrame}})
		}
		return out
	})
}

func (d *dictionaryBuilder) function(f *pprof.Function) int32 {
	return intern(d, &d.tables.FunctionTable, d.functions, f, func() *otlp.Function {
		return &otlp.Function{NameStrindex: d.text(f.Name), SystemNameStrindex: d.text(f.SystemName), FilenameStrindex: d.text(f.Filename), StartLine: f.StartLine}
	})
}

func (d *dictionaryBuilder) mapping(m *pprof.Mapping) int32 {
	return intern(d, &d.tables.MappingTable, d.mappings, m, func() *otlp.Mapping {
		out := &otlp.Mapping{MemoryStart: m.Start, MemoryLimit: m.Limit, FileOffset: m.Offset, FilenameStrindex: d.text(m.File)}
		if m.BuildID != "" {
			out.AttributeIndices = d.attributes([]profile.Label{{Key: keyBuildID, Text: m.BuildID}})
		}
		return out
	})
}
