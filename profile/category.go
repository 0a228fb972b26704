package profile

import (
	"iter"
	"slices"

	"github.com/fxprof/fxprof/frame"
	"github.com/fxprof/fxprof/internal/handle"
	"github.com/fxprof/fxprof/internal/processed"
	"github.com/fxprof/fxprof/internal/tables"
)

// A Category is a category or a subcategory, which gives frames and markers
// their colour. The zero Category is "none": a frame then takes the category of
// its library or its caller, and a root or a marker is in the grey "Other".
type Category = frame.Category

// A Color is the colour of a category.
type Color string

// The colours of categories.
const (
	Transparent Color = "transparent"
	Purple      Color = "purple"
	Green       Color = "green"
	Orange      Color = "orange"
	Yellow      Color = "yellow"
	LightBlue   Color = "lightblue"
	Blue        Color = "blue"
	Brown       Color = "brown"
	Magenta     Color = "magenta"
	Red         Color = "red"
	LightRed    Color = "lightred"
	DarkGrey    Color = "darkgrey"
	Grey        Color = "grey"
)

// CategoryInfo describes a [Category].
type CategoryInfo struct {
	Name        string
	Color       Color
	Subcategory string // empty for the category itself
}

const (
	otherCategory  = "Other" // also the name of each category's subcategory 0
	kernelCategory = "Kernel"
)

// A categoryID is a row of categoryTable plus one, or 0 for none.
type categoryID = uint32

// A categoryTable has one row for each category and for each subcategory.
type categoryTable struct {
	infos  tables.Set[CategoryInfo]
	places []categoryPlace // one for each of infos
	groups [][]categoryID  // each category, followed by its subcategories
}

// A categoryPlace is a row's position in groups, which is how the file numbers it.
type categoryPlace struct{ category, subcategory uint32 }

func (t *categoryTable) info(id categoryID) CategoryInfo   { return t.infos.Rows[id-1] }
func (t *categoryTable) place(id categoryID) categoryPlace { return t.places[id-1] }

// add appends info to a group, or starts the group if it is the next one.
func (t *categoryTable) add(info CategoryInfo, group uint32) categoryID {
	if int(group) == len(t.groups) {
		t.groups = append(t.groups, nil)
	}
	id := t.infos.Append(info) + 1
	t.places = append(t.places, categoryPlace{group, uint32(len(t.groups[group]))})
	t.groups[group] = append(t.groups[group], id)
	return id
}

// InternCategory returns the category of that name and colour. A profile holds
// up to 256, the built-in "Other" included.
func (p *Profile) InternCategory(name string, color Color) Category {
	const call = "InternCategory"
	p.mustExist()
	if !slices.Contains(processed.CategoryColors, string(color)) {
		p.misuse(call, "category %q: %q is not one of the colours %v", name, color, processed.CategoryColors)
		color = Grey
	}
	return p.category(p.internCategory(call, CategoryInfo{Name: valid(name), Color: color}))
}

// InternSubcategory returns the subcategory of c with that name. Subcategories
// do not nest: if c is one, the result is its sibling.
func (p *Profile) InternSubcategory(c Category, name string) Category {
	const call = "InternSubcategory"
	p.mustExist()
	ref := handle.Ref[handle.Categories](c)
	if !p.owns(call, "category", ref.Owner(), ref.Index()) {
		return Category{}
	}
	info := p.categories.info(ref.Index() + 1)
	info.Subcategory = valid(name)
	if name == otherCategory {
		info.Subcategory = ""
	}
	return p.category(p.internCategory(call, info))
}

func (p *Profile) internCategory(call string, info CategoryInfo) categoryID {
	t := &p.categories
	if row, ok := t.infos.Find(info); ok {
		return row + 1
	}
	if len(t.places) == handle.MaxCategories {
		p.misuse(call, "category %q: a profile holds at most %d subcategories", info.Name, handle.MaxCategories)
		return 0
	}
	if info.Subcategory == "" {
		if len(t.groups) == processed.MaxCategories {
			p.misuse(call, "category %q: a profile holds at most %d categories", info.Name, processed.MaxCategories)
			return 0
		}
		return t.add(info, uint32(len(t.groups)))
	}
	parent := p.internCategory(call, CategoryInfo{Name: info.Name, Color: info.Color})
	if parent == 0 {
		return 0
	}
	group := t.place(parent).category
	if len(t.groups[group]) == processed.MaxSubcategories {
		p.misuse(call, "subcategory %q: a category holds at most %d", info.Subcategory, processed.MaxSubcategories)
		return parent
	}
	return t.add(info, group)
}

// Categories yields each category, followed by its subcategories.
func (p *Profile) Categories() iter.Seq2[Category, CategoryInfo] {
	p.mustExist()
	return func(yield func(Category, CategoryInfo) bool) {
		for _, group := range p.categories.groups {
			for _, id := range group {
				if !yield(p.category(id), p.categories.info(id)) {
					return
				}
			}
		}
	}
}

func (p *Profile) category(id categoryID) Category {
	return Category(optionalRef[handle.Categories](p, id))
}

func (p *Profile) categoryID(call string, c Category) categoryID {
	return optionalRow(p, call, "category", handle.Ref[handle.Categories](c))
}
