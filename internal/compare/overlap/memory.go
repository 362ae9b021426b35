package overlap

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/sapwood/sapwood/internal/compare/breaks"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/repo/watched"
	"github.com/sapwood/sapwood/worktree/api"
)

// memory is what the last comparison found. The same work always becomes the same commit, so a pair
// of unchanged sides need not be settled again.
type memory struct {
	Pairs map[string]api.Pair // by pairKeys

	// For the pairs of a side that has changed, these spare a second look at the other sides.
	Histories map[string][]git.Ancestor // by a digest of the tips
	Spans     map[git.Span][]git.Difference
	Summaries breaks.Summaries
}

// loadMemory returns the zero memory if the memo keeps nothing.
func loadMemory(memo watched.Memo) (m memory) {
	if memo.Key == "" {
		return m
	}
	m.Summaries = breaks.Summaries{}
	memo.Load(&m)
	return m
}

// newMemory returns all that the next comparison can use. keys is the result of pairKeys.
func (c *Comparison) newMemory(keys map[*Pair]string) memory {
	m := memory{Pairs: map[string]api.Pair{}, Spans: map[git.Span][]git.Difference{}, Histories: c.histories, Summaries: c.last.Summaries}
	for _, p := range c.Pairs {
		if p.Err == nil && !p.BreaksUnknown {
			m.Pairs[keys[p]] = p.Pair
		}
	}
	var works []*breaks.Work
	for key, value := range c.spans.Range {
		span := key.(git.Span)
		m.Spans[span] = value.([]git.Difference)
		works = append(works, breaks.WorkOf(span.To, treeChanges(m.Spans[span])))
	}
	m.Summaries.KeepOnly(works)
	return m
}

// settleChanged does what settleAll does, but only for the pairs that the last comparison did not
// have. partial says that c has just some of the repository's pairs.
func (c *Comparison) settleChanged(ctx context.Context, memo watched.Memo, partial bool, settleAll func() error) error {
	if memo.Key == "" {
		return settleAll()
	}
	all := c.Pairs
	keys := c.pairKeys()
	c.Pairs = nil
	for _, p := range all {
		if found, isKnown := c.last.Pairs[keys[p]]; isKnown && p.Err == nil {
			p.Pair = found
		} else {
			c.Pairs = append(c.Pairs, p)
		}
	}
	settled := len(c.Pairs)
	var err error
	if settled > 0 {
		err = settleAll()
	}
	c.Pairs = all
	if err != nil {
		return err
	}
	if settled == 0 || partial { // the memory of a whole comparison is worth more
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	memo.Store(c.newMemory(keys))
	return nil
}

// pairKeys returns for each pair a text that stands for all that its result depends on, but git's settings.
func (c *Comparison) pairKeys() map[*Pair]string {
	ofSide := map[*Side]string{}
	for _, side := range c.Sides {
		var facts []byte
		for s := side; s != nil; s = s.Base {
			facts = fmt.Appendln(facts, s.Name, s.Top, s.Default, s.Rebasing, s.head, s.commit, s.from, s.Start, s.lineage, s.worktree.Branch)
		}
		ofSide[side] = digest(facts)
	}
	branches := c.branches.Digest()
	keys := make(map[*Pair]string, len(c.Pairs))
	for _, p := range c.Pairs {
		keys[p] = ofSide[p.sideA] + ofSide[p.sideB]
		if p.upper() != nil {
			keys[p] += branches // a replay looks at other branches too
		}
	}
	return keys
}

func digest(facts []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(facts)) }
