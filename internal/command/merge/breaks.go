package merge

import (
	"cmp"
	"context"
	"slices"

	"github.com/sapwood/sapwood/internal/compare/breaks"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/outcome/refusal"
	"github.com/sapwood/sapwood/internal/repo/config"
	"github.com/sapwood/sapwood/worktree/api"
)

// A known break is treated as a conflict: git would merge it cleanly, and leave a target that
// does not build. Breaks are found by the shape of lines, so the pre-merge hooks, which try the
// code, overrule them, and so does a yes.

// breakError is a refusal with the breaks as data, for a plan's step.
type breakError struct {
	refused *refusal.Error
	breaks  []api.Break
}

func (e *breakError) Error() string { return e.refused.Error() }
func (e *breakError) Unwrap() error { return e.refused }

func (s *subject) refuseBreaks(into string, found []api.Break) error {
	lines := make([]string, len(found))
	for i, b := range found {
		lines[i] = b.String()
	}
	refused := refusal.New(refusal.Break, s.w.Path, "merging %q into %q would break the code; nothing was changed", s.w.Name, into)
	return &breakError{refused.Listing(lines), found}
}

// findBreaks returns the breaks between a worktree's commits and what their target, which is at
// onto, has gained since the worktree started.
func (s *subject) findBreaks(ctx context.Context, g git.Git, known breaks.Summaries, result *Result, onto string) ([]api.Break, error) {
	start, err := s.startBeforeUpdates(ctx, g, result)
	if err != nil {
		return nil, err
	}
	if start == onto && result.fork == onto {
		return nil, nil
	}
	changes, err := g.ObjectDB().CompareTrees(ctx, []git.CommitPair{
		{Old: result.fork, New: s.w.Commit}, {Old: result.fork, New: onto}, {Old: start, New: result.fork},
	})
	if err != nil {
		return nil, err
	}
	own := breaks.WorkOf(s.w.Commit, changes[0])
	gained := breaks.WorkOf(onto, changes[1])
	byTarget := &breaks.Query{Remover: gained, User: own}
	// The target may have its use from one of the worktree's commits, which a later one takes back.
	byWorktree := &breaks.Query{Remover: own, User: gained, KeptIn: []string{result.Commit}}
	earlierByTarget, earlierByWorktree := breaks.AfterUpdate(own, breaks.WorkOf(onto, changes[2]), start, result.Commit)
	if err := search(ctx, g, known, []*breaks.Query{byTarget, byWorktree, earlierByTarget, earlierByWorktree}); err != nil {
		return nil, err
	}
	var found []api.Break
	for _, b := range slices.Concat(earlierByTarget.Breaks, byTarget.Breaks) {
		found = append(found, b.Between(result.Into, s.w.Name))
	}
	for _, b := range slices.Concat(earlierByWorktree.Breaks, byWorktree.Breaks) {
		found = append(found, b.Between(s.w.Name, result.Into))
	}
	return found, nil
}

// startBeforeUpdates returns the commit that the worktree started at. If that is unknown, or is
// another branch's and lands too, it returns where the worktree stands now.
func (s *subject) startBeforeUpdates(ctx context.Context, g git.Git, result *Result) (string, error) {
	start := s.lineage.Start.Commit
	if start == "" || start == result.fork || len(result.Carried) > 0 {
		return result.fork, nil
	}
	present, err := g.Resolve(ctx, start)
	return cmp.Or(present, result.fork), err
}

// readWorks returns the work between each pair of commits.
func readWorks(ctx context.Context, g git.Git, spans []git.CommitPair) ([]*breaks.Work, error) {
	changes, err := g.ObjectDB().CompareTrees(ctx, spans)
	if err != nil {
		return nil, err
	}
	works := make([]*breaks.Work, len(spans))
	for i, span := range spans {
		works[i] = breaks.WorkOf(span.New, changes[i])
	}
	return works, nil
}

// search is breaks.Find. Code that a partial clone cannot fetch has no known break.
func search(ctx context.Context, g git.Git, known breaks.Summaries, queries []*breaks.Query) error {
	err := breaks.Find(ctx, g.ObjectDB(), known, queries)
	if git.ExitCode(err) != 0 {
		return ctx.Err()
	}
	return err
}

// approveBreaks refuses to land on base with a known break, unless hooks will try the result or
// there is a yes. The breaks that land with a yes go in the result.
func (m *merger) approveBreaks(ctx context.Context, base string) error {
	hooked, err := m.hooks.Any(config.PreMerge)
	if err != nil {
		return err
	}
	if hooked {
		return nil
	}
	found, err := m.findBreaks(ctx, m.Git, m.summaries, &m.result, base)
	if err != nil {
		return err
	}
	m.result.Breaks = found
	if len(found) == 0 || m.opts.Yes || slices.Equal(found, m.approvedBreaks) {
		return nil
	}
	if m.opts.ConfirmBreaks == nil || !m.opts.ConfirmBreaks(m.w.Name, m.result.Into, found) {
		return m.refuseBreaks(m.result.Into, found)
	}
	m.approvedBreaks = found
	return nil
}

// approveBreaks is the same for a step of a trial, which asks nobody.
func (t *trial) approveBreaks(ctx context.Context, c *candidate, result *Result, onto string) error {
	if t.runsHooks {
		return nil
	}
	found, err := c.findBreaks(ctx, t.Git, t.summaries, result, onto)
	if err != nil {
		return err
	}
	if len(found) > 0 && !t.opts.Yes {
		return c.refuseBreaks(result.Into, found)
	}
	result.Breaks = found
	return nil
}

// breaking reports for each pair of candidates whether one breaks the other. alone has what each
// gives when it lands with just its parents.
func (p *planner) breaking(ctx context.Context, alone map[*candidate]*Result, pairs [][2]*candidate) ([]bool, error) {
	found := make([]bool, len(pairs))
	if p.opts.Yes {
		return found, nil
	}
	var spans []git.CommitPair
	at := map[*candidate]int{}
	for c, result := range alone {
		span := git.CommitPair{Old: p.stack.Tip(result.Into), New: result.Commit}
		if c.parent != nil {
			span.Old = alone[c.parent].Commit
		}
		at[c] = len(spans)
		spans = append(spans, span)
	}
	works, err := readWorks(ctx, p.Git, spans)
	if err != nil {
		return nil, err
	}
	// A child lands only with its parents, so the parents' breaks count as the child's. A parent
	// that both candidates share is left out, since both were built on its work.
	var queries []*breaks.Query
	var owners []int
	for i, pair := range pairs {
		lineOfA := pair[0].line()
		lineOfB := pair[1].line()
		for _, a := range lineOfA {
			for _, b := range lineOfB {
				if slices.Contains(lineOfB, a) || slices.Contains(lineOfA, b) {
					continue
				}
				queries = append(queries, &breaks.Query{Remover: works[at[a]], User: works[at[b]]}, &breaks.Query{Remover: works[at[b]], User: works[at[a]]})
				owners = append(owners, i, i)
			}
		}
	}
	if err := search(ctx, p.Git, p.summaries, queries); err != nil {
		return nil, err
	}
	for i, q := range queries {
		if len(q.Breaks) > 0 {
			found[owners[i]] = true
		}
	}
	return found, nil
}

// line returns the candidate and its parents in the plan.
func (c *candidate) line() (all []*candidate) {
	for ; c != nil; c = c.parent {
		all = append(all, c)
	}
	return all
}
