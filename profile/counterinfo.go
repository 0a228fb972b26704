package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fxprof/fxprof/internal/processed"
)

// CounterInfo describes a [Counter] and how it is drawn. Only Name is needed.
type CounterInfo struct {
	Name        string
	Label       string // of the track; Name if empty
	Category    string // free text, as in "Memory"
	Description string
	Unit        string // free text, as in "bytes"

	Rate       bool           // draws the change per time, not the sum of all changes
	Color      GraphColor     // grey if empty
	SortWeight int            // a track with a lower one is nearer the top; 50 if zero
	Markers    MarkerLocation // markers with this MarkerLocation are drawn on the track; optional

	Tooltip []TooltipRow // if empty, one row with what the graph shows
}

// A TooltipRow is one line of a counter's tooltip. The zero TooltipRow is a separator.
type TooltipRow struct {
	Label  string
	Source TooltipSource
	Unit   TooltipUnit // a plain number if empty
}

// A TooltipSource is a figure that the viewer derives from a counter's samples.
type TooltipSource string

// The figures of a tooltip.
const (
	TooltipChange         TooltipSource = "count"                 // of the sample under the pointer
	TooltipRate           TooltipSource = "rate"                  // that change per second
	TooltipCPURatio       TooltipSource = "cpu-ratio"             // that rate as a share of the highest
	TooltipOperations     TooltipSource = "sample-number"         // of that sample
	TooltipLevel          TooltipSource = "accumulated"           // the sum of the changes up to it
	TooltipLevelRange     TooltipSource = "count-range"           // the highest level minus the lowest
	TooltipVisibleTotal   TooltipSource = "committed-range-total" // the sum of the changes in view
	TooltipSelectionTotal TooltipSource = "selection-total"       // shown while a time range is selected
	TooltipSelectionRate  TooltipSource = "selection-rate"        // likewise
)

// A TooltipUnit is how a [TooltipRow] prints its figure.
type TooltipUnit string

// The units of a tooltip. The last two take changes in picowatt-hours.
const (
	UnitBytes          TooltipUnit = "bytes"
	UnitBytesPerSecond TooltipUnit = "bytes-per-second"
	UnitPercent        TooltipUnit = "percent"
	UnitPower          TooltipUnit = "power"
	UnitEnergy         TooltipUnit = "energy"
)

// MemoryCounter describes memory in use. Its changes are bytes.
func MemoryCounter(name string) CounterInfo {
	return CounterInfo{
		Name: name, Category: "Memory", Unit: "bytes", Color: GraphOrange, SortWeight: 20, Markers: InMemoryTrack,
		Tooltip: []TooltipRow{
			{"In use", TooltipLevel, UnitBytes},
			{"Lowest to highest", TooltipLevelRange, UnitBytes},
			{"Operations", TooltipOperations, ""},
		},
	}
}

// BandwidthCounter describes data being moved. Its changes are bytes.
func BandwidthCounter(name string) CounterInfo {
	return CounterInfo{
		Name: name, Category: "Bandwidth", Unit: "bytes", Rate: true, Color: GraphBlue, SortWeight: 10,
		Tooltip: []TooltipRow{
			{"Speed", TooltipRate, UnitBytesPerSecond},
			{"Operations", TooltipOperations, ""},
			{},
			{"Moved so far", TooltipLevel, UnitBytes},
			{"Moved in view", TooltipLevelRange, UnitBytes},
			{"Moved in the selection", TooltipSelectionTotal, UnitBytes},
		},
	}
}

// PowerCounter describes energy being used. Its changes are picowatt-hours.
func PowerCounter(name string) CounterInfo {
	return CounterInfo{
		Name: name, Category: "power", Unit: "pWh", Rate: true, SortWeight: 30,
		Tooltip: []TooltipRow{
			{"Power", TooltipChange, UnitPower},
			{"Energy in view", TooltipVisibleTotal, UnitEnergy},
			{"Energy in the selection", TooltipSelectionTotal, UnitEnergy},
			{"Mean power in the selection", TooltipSelectionRate, UnitPower},
		},
	}
}

// withDefaults returns a copy that shares nothing with info.
func (info CounterInfo) withDefaults() CounterInfo {
	info.Label, info.Color = cmp.Or(info.Label, info.Name), cmp.Or(info.Color, GraphGrey)
	info.SortWeight = cmp.Or(info.SortWeight, 50)
	info.Tooltip = slices.Clone(info.Tooltip)
	if len(info.Tooltip) == 0 {
		row := TooltipRow{Label: info.Label, Source: TooltipLevel}
		if info.Rate {
			row.Source = TooltipRate
		}
		info.Tooltip = []TooltipRow{row}
	}
	return info
}

func (info CounterInfo) check() error {
	err := cmp.Or(oneOf(info.Color, processed.GraphColors), oneOf(cmp.Or(info.Markers, InMarkerChart), processed.Locations))
	for _, row := range info.Tooltip {
		if row != (TooltipRow{}) {
			err = cmp.Or(err, oneOf(row.Source, processed.TooltipSources), oneOf(row.format().Unit, processed.TooltipUnits))
		}
	}
	return err
}

func oneOf[S ~string](s S, allowed []string) error {
	if !slices.Contains(allowed, string(s)) {
		return fmt.Errorf("%q is not one of %v", s, allowed)
	}
	return nil
}

func (row TooltipRow) format() *processed.TooltipFormat {
	switch row.Unit {
	case "":
		return &processed.TooltipFormat{Unit: "number"}
	case UnitPower, UnitEnergy:
		return &processed.TooltipFormat{Unit: "number", CO2: "per-watthour", Scale: string(row.Unit)}
	}
	return &processed.TooltipFormat{Unit: string(row.Unit)}
}

const rateGraph, levelGraph = "line-rate", "line-accumulated"

func (info CounterInfo) display() processed.Display {
	d := processed.Display{
		Graph: levelGraph, Unit: valid(info.Unit), Color: string(info.Color), Label: valid(info.Label),
		SortWeight: float64(info.SortWeight),
	}
	if info.Rate {
		d.Graph = rateGraph
	}
	if info.Markers != "" {
		d.Markers = new(string(info.Markers))
	}
	for _, row := range info.Tooltip {
		out := processed.TooltipRow{Type: "separator"}
		if row != (TooltipRow{}) {
			out = processed.TooltipRow{
				Type: "value", Source: string(row.Source), Format: row.format(), Label: new(valid(row.Label)),
				NeedsSelection: row.Source == TooltipSelectionTotal || row.Source == TooltipSelectionRate,
			}
		}
		d.Tooltip = append(d.Tooltip, out)
	}
	return d
}
