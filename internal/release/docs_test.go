package release

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	markdownLink    = regexp.MustCompile(`\]\(([^):]+)\)`) // which has no scheme
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnAnchor   = regexp.MustCompile(`[^\w -]`)
)

func anchors(page []byte) (all []string) {
	for _, heading := range markdownHeading.FindAllSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(notInAnAnchor.ReplaceAllString(strings.ToLower(string(heading[1])), ""), " ", "-"))
	}
	return all
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	all := files(t)
	names := slices.Sorted(maps.Keys(all))
	for _, name := range names {
		if path.Ext(name) != ".md" {
			continue
		}
		if path.Dir(name) == "docs" && !strings.Contains(string(all["README.md"]), "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range markdownLink.FindAllSubmatch(all[name], -1) {
			file, anchor, _ := strings.Cut(string(link[1]), "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			exists := slices.ContainsFunc(names, func(have string) bool { return have == target || strings.HasPrefix(have, target+"/") })
			if !exists || anchor != "" && !slices.Contains(anchors(all[target]), anchor) {
				t.Errorf("%s links to %s", name, link[1])
			}
		}
	}
}
