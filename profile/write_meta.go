package profile

import (
	"fmt"
	"time"

	"github.com/fxprof/fxprof/internal/format"
	"github.com/fxprof/fxprof/internal/jsonstream"
)

var unixEpoch = time.Unix(0, 0)

func (w *writer) meta() *format.Meta {
	o := w.p.options
	start, end := w.p.TimeRange()
	meta := &format.Meta{
		Version: format.WrittenVersion, GeckoVersion: format.GeckoVersion,
		Interval: format.Time(o.Interval), RangeStart: new(format.Time(start)), RangeEnd: new(format.Time(end)),
		Product: valid(o.Product), OS: valid(o.OS), CPU: valid(o.CPU), LogicalCPUs: format.Int(o.LogicalCPUs),
		Arguments: valid(o.CommandLine), ImportedFrom: valid(o.ImportedFrom),
		Stackwalk: 1, Symbolicated: new(!o.SymbolicateLater), NotOnSearchfox: true,
		OneStackType: !w.frames.hasJS, KeepThreadOrder: o.KeepThreadOrder,
		Units:      &format.Units{Time: "ms", EventDelay: "ms", CPU: format.Microseconds},
		Categories: mapped(w.p.categories.groups, w.category),
		Schemas:    append([]format.Schema{}, mapped(w.p.schemas.rows, schemaRow.encode)...),
		Extra:      w.sections(),
	}
	if !o.Start.IsZero() {
		meta.StartTime = format.Time(o.Start.Sub(unixEpoch))
	}
	if o.TimelineInBytes {
		meta.Units.Time = "bytes"
	}
	for i, t := range w.tracks {
		if t.visibility != DefaultVisibility {
			meta.VisibleThreads = append(meta.VisibleThreads, format.Int(i))
		}
		if t.visibility == Selected {
			meta.SelectedThreads = append(meta.SelectedThreads, format.Int(i))
		}
	}
	return meta
}

func (w *writer) category(group []categoryID) format.Category {
	info := w.p.categories.info(group[0])
	c := format.Category{Name: info.Name, Color: string(info.Color), Subcategories: []string{otherCategory}}
	for _, id := range group[1:] {
		c.Subcategories = append(c.Subcategories, w.p.categories.info(id).Subcategory)
	}
	return c
}

func (s schemaRow) encode() format.Schema {
	field := func(f Field) format.Field {
		columns := mapped(f.Columns, func(c TableColumn) format.TableColumn {
			return format.TableColumn{Format: string(c.Format), Label: c.Label}
		})
		return format.Field{Key: f.Key, Label: f.Label, Hidden: f.Hidden, Format: format.FieldFormat{Name: string(f.Format), Columns: columns}}
	}
	return format.Schema{
		Name: s.Name, Description: s.Description, ColorField: s.ColorField, StackBased: s.StackBased,
		ChartLabel: s.ChartLabel, TableLabel: s.TableLabel, TooltipLabel: s.TooltipLabel,
		Display: mapped(s.Display, func(l MarkerLocation) string { return string(l) }),
		Fields:  append([]format.Field{}, mapped(s.Fields, field)...),
		Graphs: mapped(s.Graphs, func(g Graph) format.Graph {
			return format.Graph{Key: g.Key, Type: string(g.Type), Color: string(g.Color)}
		}),
	}
}

// sections returns the lines of AddInfo under their headings, then the labels of each process.
func (w *writer) sections() []format.Section {
	var sections []format.Section
	index := map[string]int{}
	for _, info := range w.p.info {
		heading := valid(info.Section)
		if _, ok := index[heading]; !ok {
			index[heading] = len(sections)
			sections = append(sections, format.Section{Label: heading})
		}
		section := &sections[index[heading]]
		section.Entries = append(section.Entries, infoEntry(info))
	}
	for _, t := range w.tracks {
		if proc := t.process; t.leads && len(proc.labels) > 0 {
			sections = append(sections, format.Section{
				Label: fmt.Sprintf("Process %s (%s)", t.pid, valid(proc.name)),
				PID:   t.pid,
				Entries: mapped(proc.labels, func(l label) format.Entry {
					return infoEntry(Info{Label: l.key, Format: FormatString, Value: Text(l.value)})
				}),
			})
		}
	}
	return sections
}

func infoEntry(info Info) format.Entry {
	return format.Entry{
		Label:  valid(info.Label),
		Format: format.FieldFormat{Name: string(info.Format)},
		Value:  jsonstream.Marshal(func(w *jsonstream.Writer) { writeValue(w, shapeOf(info.Format, nil), info.Value) }),
	}
}

func (w *writer) libs() []format.Lib {
	libs := make([]format.Lib, len(w.p.libraryIDs.Rows))
	for i, info := range w.p.libraryIDs.Rows {
		libs[i] = format.Lib{
			Name: valid(info.Name), Path: valid(info.Path), DebugName: valid(info.DebugName), DebugPath: valid(info.DebugPath),
			BreakpadID: info.DebugID.String(), Arch: valid(info.Arch),
		}
		if id := info.CodeID.String(); id != "" {
			libs[i].CodeID = &id
		}
	}
	return libs
}
