package overlap

import (
	"cmp"
	"context"
	"slices"

	"github.com/sapwood/sapwood/internal/git"
)

// renames holds the files that sides may have renamed.
type renames map[oldName]git.Difference

type oldName struct {
	span git.Span
	path string
}

// maxLikenesses bounds the pairs of a deleted and an added file that are compared for one side.
const maxLikenesses = 10_000

// tangleRenames marks the pairs in which a shared file that one side lacks may have been
// renamed. That is a question about one side, which spares most of its pairs a merge.
func (c *Comparison) tangleRenames(ctx context.Context) renames {
	asking := map[git.Span][]*Pair{}
	for _, p := range c.Pairs {
		for _, f := range p.files {
			if f.a.New.ID == "" {
				asking[p.meetings[0].a.span] = append(asking[p.meetings[0].a.span], p)
			}
			if f.b.New.ID == "" {
				asking[p.meetings[0].b.span] = append(asking[p.meetings[0].b.span], p)
			}
		}
	}
	tangle := func(span git.Span) {
		for _, p := range asking[span] {
			p.tangled = true
		}
	}
	var spans []git.Span
	for span := range asking {
		counts := map[byte]int{}
		for _, d := range c.log[span].files {
			counts[d.Status]++
		}
		if likenesses := counts['A'] * counts['D']; likenesses > maxLikenesses {
			tangle(span)
		} else if likenesses > 0 {
			spans = append(spans, span)
		}
	}
	renamed := renames{}
	found, err := c.box.Renames(ctx, spans)
	for i, span := range spans {
		if err != nil { // the merge will say what is wrong
			tangle(span)
			continue
		}
		for _, d := range found[i] {
			renamed[oldName{span, d.From}] = d
		}
		if len(found[i]) > 0 {
			tangle(span)
		}
	}
	return renamed
}

// follow mends the hunks of pairs that git has merged. Until then a renamed file has counted as
// deleted. Its hunks become those of its content, under the new name, where git has its conflict.
func (r renames) follow(ctx context.Context, box *git.Sandbox, pairs []*Pair) error {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p *Pair) bool { return p.Err != nil })
	followed := make([]*Pair, len(pairs)) // each with only the renamed files, under their old names
	for i, p := range pairs {
		followed[i] = &Pair{A: p.A, B: p.B}
		wrong := map[string]bool{}
		for _, f := range p.files {
			// A real deletion conflicts at the old name, as do two renames that disagree.
			if f.a.New.ID != "" && f.b.New.ID != "" || slices.Contains(p.Conflicts, f.path) {
				continue
			}
			wrong[f.path] = true
			a, b := r.of(p.meetings[0].a, f.a), r.of(p.meetings[0].b, f.b)
			if a.New.ID == "" || b.New.ID == "" {
				continue
			}
			if a.Path == b.Path { // it has seemed that both added a file
				wrong[a.Path] = true
			}
			followed[i].Shared = append(followed[i].Shared, f.path)
			followed[i].files = append(followed[i].files, &sharedFile{path: f.path, base: f.base, a: a, b: b})
		}
		p.Hunks = slices.DeleteFunc(p.Hunks, func(h Hunk) bool { return wrong[h.Path] })
	}
	if !slices.ContainsFunc(followed, func(p *Pair) bool { return len(p.files) > 0 }) {
		return nil
	}
	if _, err := compareLines(ctx, box, followed, goals{hunks: true}); err != nil && git.ExitCode(err) == 0 { // else a partial clone lacks a version
		return err
	}
	for i, p := range pairs {
		for _, h := range followed[i].Hunks {
			f := followed[i].file(h.Path)
			if h.Path = f.a.Path; f.a.From == "" {
				h.Path, h.A.Path = f.b.Path, f.path
			} else if f.b.Path != h.Path {
				h.B.Path = f.b.Path
			}
			p.Hunks = append(p.Hunks, h)
		}
		slices.SortStableFunc(p.Hunks, func(g, h Hunk) int { return cmp.Compare(g.Path, h.Path) })
	}
	return nil
}

// of returns a side's change of a file, which ends at the file's new name if it has one.
func (r renames) of(h half, d git.Difference) git.Difference {
	if moved, ok := r[oldName{h.span, d.Path}]; ok {
		d.From, d.Path, d.New = d.Path, moved.Path, moved.New
	}
	return d
}
