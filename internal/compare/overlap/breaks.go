package overlap

import (
	"context"
	"slices"

	"github.com/sapwood/sapwood/internal/compare/breaks"
	"github.com/sapwood/sapwood/internal/git"
)

// breakSearch is one question to package breaks, and the pair that gets the answer.
type breakSearch struct {
	*breaks.Query
	pair              *Pair
	removedBy, usedBy *Side
}

// findBreaks fills in the pairs' Breaks.
func (c *Comparison) findBreaks(ctx context.Context) error {
	works := map[git.Span]*breaks.Work{}
	work := func(h half) *breaks.Work {
		if works[h.span] == nil {
			works[h.span] = breaks.WorkOf(h.span.To, h.treeChanges())
		}
		return works[h.span]
	}
	afterUpdates, err := c.searchesAfterUpdates(ctx, work)
	if err != nil {
		return err
	}
	var searches []breakSearch
	for _, p := range c.Pairs {
		if len(p.asWorked) == 0 {
			continue
		}
		m := p.asWorked[0]
		if len(m.a.files) == 0 || len(m.b.files) == 0 {
			continue
		}
		if len(p.asWorked) > 1 { // after criss-cross merges, no one commit says who removed what
			p.BreaksUnknown = true
			continue
		}
		a := work(m.a)
		b := work(m.b)
		searches = append(searches,
			breakSearch{&breaks.Query{Remover: a, User: b}, p, p.sideA, p.sideB},
			breakSearch{&breaks.Query{Remover: b, User: a}, p, p.sideB, p.sideA})
	}
	searches = slices.Concat(afterUpdates, searches)
	queries := make([]*breaks.Query, len(searches))
	for i, s := range searches {
		queries[i] = s.Query
	}
	err = breaks.Find(ctx, c.box, c.last.Summaries, queries)
	unfetched := git.ExitCode(err) != 0 // git itself fails where a partial clone cannot fetch
	if err != nil && !unfetched {
		return err
	}
	for _, s := range searches {
		if unfetched || s.Incomplete {
			s.pair.BreaksUnknown = true
		}
		for _, b := range s.Breaks {
			s.pair.Breaks = append(s.pair.Breaks, b.Between(s.removedBy.Name, s.usedBy.Name))
		}
	}
	return nil
}

// searchesAfterUpdates returns the searches between each worktree that has been updated and what
// it has taken in from its base.
func (c *Comparison) searchesAfterUpdates(ctx context.Context, work func(half) *breaks.Work) ([]breakSearch, error) {
	absorbed := func(side *Side) git.Span { return git.Span{From: side.lineage.Start.Commit, To: side.Start} }
	var updated []*Pair
	var starts []string
	for _, p := range c.Pairs {
		side := p.upper()
		if side == nil || len(side.Files) == 0 {
			continue
		}
		if span := absorbed(side); span.From != "" && span.From != span.To {
			updated = append(updated, p)
			starts = append(starts, span.From)
		}
	}
	present, err := c.box.Offline().Objects(ctx, starts)
	if err != nil {
		return nil, err
	}
	updated = slices.DeleteFunc(updated, func(p *Pair) bool {
		return !slices.Contains(present, git.Object{ID: absorbed(p.upper()).From, Type: "commit"})
	})
	var spans []git.Span
	for _, p := range updated {
		spans = append(spans, absorbed(p.upper()))
	}
	log, err := c.readChanges(ctx, spans)
	if err != nil {
		return nil, err
	}
	var searches []breakSearch
	for _, p := range updated {
		side := p.upper()
		span := absorbed(side)
		if log[span].err != nil {
			p.BreaksUnknown = true
		}
		own := work(half{changes: c.log[side.own()], span: side.own()})
		gained := breaks.WorkOf(side.Base.commit, log[span].treeChanges())
		byBase, byOwn := breaks.AfterUpdate(own, gained, span.From, side.commit, side.Base.commit)
		searches = append(searches, breakSearch{byBase, p, side.Base, side}, breakSearch{byOwn, p, side, side.Base})
	}
	return searches, nil
}
