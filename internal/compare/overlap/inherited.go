package overlap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/sapwood/sapwood/internal/git"
)

// Two sides that started at different commits may know one file by two names, because the base
// renamed it in between. Before such a pair is compared, its merge base and each side's work get
// the renames that the other side has inherited, and none of its other inherited changes. So the
// files are compared under one name, and their lines stay where each worktree has them.

// inheritance is what a side's start has gained since a merge base.
type inheritance struct {
	changes
	renames map[string]git.Difference // by old path
	dirs    map[string]string         // the new path of each renamed directory
}

// inherited leads from a divergence's base to where a side's part in it starts.
func (d divergence) inherited(h half) git.Span { return git.Span{From: d.base, To: h.span.From} }

// alignNames gives the two sides of each pair the same names for the same files.
func (c *Comparison) alignNames(ctx context.Context) error {
	pairs := c.namesMayDiffer(ctx)
	if len(pairs) == 0 {
		return nil
	}
	gained, err := c.readInheritances(ctx, pairs)
	if err != nil {
		return err
	}
	var all []*alignment
	for _, p := range pairs {
		m := p.divergences[0]
		ofA := gained[m.inherited(m.a)]
		ofB := gained[m.inherited(m.b)]
		p.Err = cmp.Or(ofA.err, ofB.err)
		if p.Err != nil {
			p.divergences = nil
		} else if len(ofA.renames)+len(ofB.renames) > 0 {
			all = append(all, newAlignment(p, ofA, ofB))
		}
	}
	return c.apply(ctx, all)
}

// namesMayDiffer returns the pairs in which one side has changed a file, or added to a directory,
// that is not there at the other's start.
func (c *Comparison) namesMayDiffer(ctx context.Context) []*Pair {
	var pairs []*Pair
	starts := map[string]bool{}
	for _, p := range c.Pairs {
		if len(p.divergences) != 1 {
			continue
		}
		m := p.divergences[0]
		bothWorked := len(m.a.files) > 0 && len(m.b.files) > 0
		if bothWorked && m.a.span.From != m.b.span.From {
			pairs = append(pairs, p)
			starts[m.a.span.From] = true
			starts[m.b.span.From] = true
		}
	}
	flipped, err := c.flippedPaths(ctx, slices.Sorted(maps.Keys(starts)))
	if err != nil { // a partial clone lacks a tree, and the next step says for whom
		return pairs
	}
	misses := func(m divergence, h, other half) bool {
		if other.span.From == m.base {
			return false
		}
		for file, d := range h.files {
			if d.Status == 'A' {
				file = path.Dir(file) + "/"
			}
			if flipped[h.span.From][file] != flipped[other.span.From][file] {
				return true
			}
		}
		return false
	}
	return slices.DeleteFunc(pairs, func(p *Pair) bool {
		m := p.divergences[0]
		return !misses(m, m.a, m.b) && !misses(m, m.b, m.a)
	})
}

// flippedPaths returns for each commit the paths that either it or the first commit has, but not
// both. A directory ends in a slash. That tells the same of any two of the commits, at the cost
// of one comparison for each.
func (c *Comparison) flippedPaths(ctx context.Context, commits []string) (map[string]map[string]bool, error) {
	var spans []git.Span
	for i := 1; i < len(commits); i++ {
		spans = append(spans, git.Span{From: commits[0], To: commits[i]})
	}
	all, err := c.differences(ctx, spans)
	if err != nil {
		return nil, err
	}
	flipped := map[string]map[string]bool{}
	for span, differences := range all {
		paths := map[string]bool{}
		for _, d := range differences {
			if d.Dir {
				d.Path += "/"
			}
			if d.Status == 'A' || d.Status == 'D' {
				paths[d.Path] = true
			}
		}
		flipped[span.To] = paths
	}
	return flipped, nil
}

// readInheritances reads what both sides of each pair have inherited.
func (c *Comparison) readInheritances(ctx context.Context, pairs []*Pair) (map[git.Span]inheritance, error) {
	var spans []git.Span
	for _, p := range pairs {
		m := p.divergences[0]
		spans = append(spans, m.inherited(m.a), m.inherited(m.b))
	}
	log, err := c.readChanges(ctx, spans)
	if err != nil {
		return nil, err
	}
	gained := map[git.Span]inheritance{}
	spans = slices.Collect(maps.Keys(log))
	together, togetherErr := c.box.Renames(ctx, spans)
	for i, span := range spans {
		if togetherErr == nil {
			gained[span] = newInheritance(log[span], together[i])
			continue
		}
		alone, err := c.box.Renames(ctx, spans[i:i+1]) // to find out whose fault it was
		if err != nil {
			err = fmt.Errorf("find what was renamed since %.8s, which a partial clone may not have fetched: %w", span.From, err)
			gained[span] = inheritance{changes: changes{err: err}}
			continue
		}
		gained[span] = newInheritance(log[span], alone[0])
	}
	return gained, ctx.Err()
}

// newInheritance works out the renamed directories as git does: one that is gone has become
// the one to which most of its files went.
func newInheritance(all changes, renames []git.Difference) inheritance {
	in := inheritance{changes: all, renames: map[string]git.Difference{}, dirs: map[string]string{}}
	votes := map[string]map[string]int{}
	for _, d := range renames {
		in.renames[d.From] = d
		to := path.Dir(d.Path)
		for from := path.Dir(d.From); all.dirs[from]; from = path.Dir(from) {
			if votes[from] == nil {
				votes[from] = map[string]int{}
			}
			votes[from][to]++
			if path.Base(from) != path.Base(to) {
				break
			}
			to = path.Dir(to)
		}
	}
	for from, counts := range votes {
		best := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return counts[b] - counts[a] })
		if len(best) == 1 || counts[best[0]] > counts[best[1]] {
			in.dirs[from] = best[0]
		}
	}
	return in
}

// newPath returns where a file that another side has changed would be after these renames.
func (in inheritance) newPath(d git.Difference) string {
	if renamed, ok := in.renames[d.Path]; ok {
		return renamed.Path
	}
	if dir, ok := in.dirs[path.Dir(d.Path)]; ok && d.Status == 'A' {
		return path.Join(dir, path.Base(d.Path))
	}
	return d.Path
}

// renameIn adds the renames to a draft whose parent has gained something else since the merge base.
func (in inheritance) renameIn(d *git.Draft, parent inheritance) {
	for _, from := range slices.Sorted(maps.Keys(in.renames)) {
		renamed := in.renames[from]
		entry := renamed.Old
		if changed, ok := parent.files[from]; ok {
			entry = changed.New
		}
		if entry.ID != "" {
			d.Deleted = append(d.Deleted, from)
			d.Files = append(d.Files, git.DraftFile{Path: renamed.Path, Mode: entry.Mode, ID: entry.ID})
		}
	}
}

// alignment is the commits that take the place of a pair's divergence.
type alignment struct {
	pair *Pair
	base *git.Draft
	a, b *renamedHalf // nil for a side whose names stay
}

// renamedHalf is a side's part in a divergence, under the names that the other side has inherited.
type renamedHalf struct {
	from, to *git.Draft
	ownPaths map[string]string // what the side itself calls the files that have got another name
}

func newAlignment(p *Pair, ofA, ofB inheritance) *alignment {
	m := p.divergences[0]
	base := &git.Draft{Parents: []string{m.base}}
	ofA.renameIn(base, inheritance{})
	ofB.renameIn(base, inheritance{})
	return &alignment{pair: p, base: base, a: renameHalf(m.a, ofA, ofB), b: renameHalf(m.b, ofB, ofA)}
}

func renameHalf(h half, own, other inheritance) *renamedHalf {
	if len(other.renames) == 0 {
		return nil
	}
	r := &renamedHalf{from: &git.Draft{Parents: []string{h.span.From}}, ownPaths: map[string]string{}}
	other.renameIn(r.from, own)
	r.to = &git.Draft{} // its parent is from, once that is made
	for _, d := range h.differences() {
		renamed := other.newPath(d)
		// If the side has a file of its own at the new path, that file is the one to compare.
		if renamed != d.Path && h.files[renamed].New.ID != "" {
			continue
		}
		if renamed != d.Path {
			r.ownPaths[renamed] = d.Path
		}
		if d.New.ID == "" {
			r.to.Deleted = append(r.to.Deleted, renamed)
		} else {
			r.to.Files = append(r.to.Files, git.DraftFile{Path: renamed, Mode: d.New.Mode, ID: d.New.ID})
		}
	}
	return r
}

// apply makes the alignments' commits, and puts them in the place of their pairs' divergences.
func (c *Comparison) apply(ctx context.Context, all []*alignment) error {
	var starts, ends []*git.Draft
	var halves []*renamedHalf
	for _, each := range all {
		starts = append(starts, each.base)
		halves = append(halves, each.a, each.b)
	}
	halves = slices.DeleteFunc(halves, func(r *renamedHalf) bool { return r == nil })
	for _, r := range halves {
		starts = append(starts, r.from)
	}
	err := c.box.Commit(ctx, starts)
	if err == nil {
		for _, r := range halves {
			r.to.Parents = []string{r.from.ID}
			ends = append(ends, r.to)
		}
		err = c.box.Commit(ctx, ends)
	}
	if git.ExitCode(err) != 0 { // a partial clone lacks a renamed file
		for _, each := range all {
			each.pair.Err = fmt.Errorf("follow the base's renames: %w", err)
			each.pair.divergences = nil
		}
		return nil
	}
	if err != nil {
		return err
	}
	var spans []git.Span
	for _, r := range halves {
		spans = append(spans, r.span())
	}
	if err := c.readMore(ctx, spans); err != nil {
		return err
	}
	for _, each := range all {
		p := each.pair
		m := divergence{base: each.base.ID, a: each.a.replace(p.divergences[0].a), b: each.b.replace(p.divergences[0].b)}
		p.divergences = []divergence{m}
		p.unforked = true
		p.read(c.log)
	}
	return nil
}

func (r *renamedHalf) span() git.Span { return git.Span{From: r.from.ID, To: r.to.ID} }

// replace returns the half that takes the place of h, which is h itself if r is nil.
func (r *renamedHalf) replace(h half) half {
	if r == nil {
		return h
	}
	return half{span: r.span(), own: r.span(), ownPaths: r.ownPaths}
}

// nameOwnPaths gives each side of the pair's hunks the path that its worktree has.
func (p *Pair) nameOwnPaths() {
	for i := range p.Hunks {
		h := &p.Hunks[i]
		h.A.Path = cmp.Or(p.divergences[0].a.ownPaths[cmp.Or(h.A.Path, h.Path)], h.A.Path)
		h.B.Path = cmp.Or(p.divergences[0].b.ownPaths[cmp.Or(h.B.Path, h.Path)], h.B.Path)
	}
}
