package pprofwire

import (
	"cmp"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/fxprof/fxprof/profile"
)

// AppendLabels appends those of a sample in the order of their keys. It leaves out any whose key is lost.
func AppendLabels(labels []profile.Label, s *pprof.Sample) []profile.Label {
	for key, values := range s.Label {
		for _, value := range values {
			labels = append(labels, profile.Label{Key: key, Text: value})
		}
	}
	for key, numbers := range s.NumLabel {
		for i, n := range numbers {
			l := profile.Label{Key: key, Number: n, Numeric: true}
			if units := s.NumUnit[key]; i < len(units) {
				l.Unit = units[i]
			}
			labels = append(labels, l)
		}
	}
	slices.SortStableFunc(labels, func(a, b profile.Label) int { return cmp.Compare(a.Key, b.Key) })
	return slices.DeleteFunc(labels, func(l profile.Label) bool { return l.Key == "" })
}
