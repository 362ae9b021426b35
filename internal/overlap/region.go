package overlap

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/git"
)

// region is a run of a file's lines, with two sides' edits in it. Each touches the next.
type region struct {
	from, to int
	a, b     []git.Edit
}

// nextRegion takes the first region off two lists of edits. As in git's merge, edits touch
// unless an unchanged line lies between them.
func nextRegion(a, b []git.Edit) (r region, restA, restB []git.Edit) {
	r.from = min(firstLine(a), firstLine(b))
	r.to = r.from
	for i, j := 0, 0; ; {
		switch {
		case firstLine(a[i:]) <= r.to:
			r.to, i = max(r.to, a[i].OldAt+len(a[i].Old)), i+1
		case firstLine(b[j:]) <= r.to:
			r.to, j = max(r.to, b[j].OldAt+len(b[j].Old)), j+1
		default:
			r.a, r.b = a[:i], b[:j]
			return r, a[i:], b[j:]
		}
	}
}

func firstLine(edits []git.Edit) int {
	if len(edits) == 0 {
		return math.MaxInt
	}
	return edits[0].OldAt
}

// result returns what one side's edits make of the region.
func (r region) result(edits []git.Edit) []string { return r.part(edits, r.from, r.to) }

// part is result for the region's lines from one to another. Each of them was replaced by one
// side at least, which is how it is known.
func (r region) part(edits []git.Edit, from, to int) (lines []string) {
	old := make([]string, r.to-r.from)
	for _, e := range slices.Concat(r.a, r.b) {
		copy(old[e.OldAt-r.from:], e.Old)
	}
	for _, e := range edits {
		lines, from = append(append(lines, old[from-r.from:e.OldAt-r.from]...), e.New...), e.OldAt+len(e.Old)
	}
	return append(lines, old[from-r.from:to-r.from]...)
}

// maxText bounds the text of Lines: both sides may have rewritten a lock file.
const maxText = 8 << 10

// lines describes one side's edits in the region, from its first to its last.
func (r region) lines(edits []git.Edit) Lines {
	first, last := edits[0], edits[len(edits)-1]
	l := Lines{Count: last.NewAt + len(last.New) - first.NewAt}
	l.Start, l.Text = first.NewAt+min(l.Count, 1), strings.Join(r.part(edits, first.OldAt, last.OldAt+len(last.Old)), "")
	if len(l.Text) > maxText {
		l.Text = l.Text[:cmp.Or(strings.LastIndexByte(l.Text[:maxText], '\n')+1, maxText)]
	}
	l.Text = strings.TrimSuffix(l.Text, "\n")
	return l
}

// carryBack turns edits of a file into edits of an earlier version, given the edits that lead
// back to that. One that touches a line which has changed in between takes that change in.
func carryBack(own, back []git.Edit) (carried []git.Edit) {
	shift := 0 // how many more lines the earlier version has, up to here
	for len(own) > 0 {
		var r region
		r, own, back = nextRegion(own, back)
		if len(r.a) > 0 {
			e := git.Edit{OldAt: r.from + shift, NewAt: r.a[0].NewAt - (r.a[0].OldAt - r.from), Old: r.result(r.b), New: r.result(r.a)}
			if e = trimmed(e); len(e.Old)+len(e.New) > 0 {
				carried = append(carried, e)
			}
		}
		for _, e := range r.b {
			shift += len(e.New) - len(e.Old)
		}
	}
	return carried
}

// trimmed drops the lines at both ends that an edit leaves as they were.
func trimmed(e git.Edit) git.Edit {
	for len(e.Old) > 0 && len(e.New) > 0 && e.Old[0] == e.New[0] {
		e.OldAt, e.NewAt, e.Old, e.New = e.OldAt+1, e.NewAt+1, e.Old[1:], e.New[1:]
	}
	for len(e.Old) > 0 && len(e.New) > 0 && e.Old[len(e.Old)-1] == e.New[len(e.New)-1] {
		e.Old, e.New = e.Old[:len(e.Old)-1], e.New[:len(e.New)-1]
	}
	return e
}
