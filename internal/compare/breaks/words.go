package breaks

import (
	"context"
	"maps"
	"slices"
)

// Words is enough of a work to tell that it has no break with another, without reading either
// again. Both lists are sorted.
type Words struct {
	Lost   []string // the names that it removed, and the words by which its deleted files are imported
	Gained []string // of the lines that it added
}

// MayBreak reports whether [Find] could find that this work breaks another.
func (w Words) MayBreak(user Words) bool {
	return slices.ContainsFunc(w.Lost, func(word string) bool {
		_, used := slices.BinarySearch(user.Gained, word)
		return used
	})
}

// ReadWords returns the words of each work.
func ReadWords(ctx context.Context, store Store, works []*Work) ([]Words, error) {
	if err := summarise(ctx, store, nil, works); err != nil {
		return nil, err
	}
	all := make([]Words, len(works))
	for i, w := range works {
		var lost []string
		for _, d := range w.lost {
			lost = append(lost, d.name)
		}
		for _, file := range w.deleted {
			lost = append(lost, importWord(file))
		}
		slices.Sort(lost)
		all[i] = Words{Lost: slices.Compact(lost), Gained: slices.Sorted(maps.Keys(w.gained()))}
	}
	return all, nil
}
