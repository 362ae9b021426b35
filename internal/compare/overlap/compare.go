package overlap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/branch/stack"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/watched"
	"github.com/sapwood/sapwood/internal/sys/pathid"
)

// Comparison is some sides, and the pairs that are made of them.
type Comparison struct {
	Sides          []*Side // the default branch first
	Pairs          []*Pair // of sides that could be read, in order
	ConflictsKnown bool    // git is new enough to merge without a worktree

	box      *git.Sandbox
	version  git.Version
	shallow  bool
	branches *stack.Stack // as they were when the sides were made
	history  *history
	log      changeLog
	watcher  *watched.Answer
	last     memory    // zero unless results are kept
	spans    *sync.Map // what differences has returned, by span

	draftParents map[string][]string       // of the commits that hold uncommitted work
	histories    map[string][]git.Ancestor // what ancestry has used, as in memory
}

// compare makes and settles the pairs. Unless only is empty, each pair has a worktree with one of
// those tops.
func compare(ctx context.Context, r *repo.Repo, worktrees []repo.Worktree, only []string, withBreaks bool) (*Comparison, error) {
	c, err := begin(ctx, r, worktrees, false)
	if err != nil {
		return nil, err
	}
	defer c.box.Close()
	memo := watched.Memo{GitDir: r.Loc.CommonDir, Name: "overlap"}
	if settings := c.watcher.SettingsStamp(); settings != "" {
		memo.Key = fmt.Sprintln(settings, c.version, withBreaks)
	}
	var loading sync.WaitGroup
	loading.Go(func() { c.last = loadMemory(memo) })
	err = c.snapshot(ctx, c.Sides, reading{})
	loading.Wait()
	if err != nil {
		return nil, err
	}
	if err := c.findStarts(ctx); err != nil {
		return nil, err
	}
	chosen := func(s *Side) bool { return len(only) == 0 || slices.Contains(only, s.Top) }
	// A parent without a worktree has nothing to do with other stacks.
	present := func(s, other *Side) bool {
		return s.Top != "" || s.Default && other.Top != "" || other.Base == s && other.Top != ""
	}
	wanted := func(a, b *Side) bool { return (chosen(a) || chosen(b)) && present(a, b) && present(b, a) }
	err = c.pairUnmerged(ctx, wanted)
	if err != nil {
		return c, err
	}
	err = c.settleChanged(ctx, memo, len(only) > 0, func() error { return c.settleAll(ctx, r, withBreaks) })
	return c, err
}

// settleAll fills in all that the pairs are still missing.
func (c *Comparison) settleAll(ctx context.Context, r *repo.Repo, withBreaks bool) error {
	both, bothCtx := errgroup.WithContext(ctx) // the two goroutines fill in different fields
	both.Go(func() error { return c.settle(bothCtx, goals{conflicts: c.ConflictsKnown, hunks: true}) })
	if withBreaks {
		both.Go(func() error { return c.findBreaks(bothCtx) })
	}
	if err := both.Wait(); err != nil {
		return err
	}
	return c.addReplayConflicts(ctx, r)
}

// begin makes the sides and a sandbox, which the caller closes.
func begin(ctx context.Context, r *repo.Repo, worktrees []repo.Worktree, apart bool) (c *Comparison, err error) {
	c = &Comparison{spans: new(sync.Map), draftParents: map[string][]string{}, histories: map[string][]git.Ancestor{}}
	c.shallow = pathid.Exists(filepath.Join(r.Loc.CommonDir, "shallow"))
	tops := make([]string, len(worktrees))
	for i, w := range worktrees {
		tops[i] = w.Path
	}
	var g errgroup.Group
	g.Go(func() (err error) {
		c.version, err = git.InstalledVersion(ctx)
		if err != nil {
			return err
		}
		return c.version.Check()
	})
	g.Go(func() error {
		c.watcher = watched.Ask(ctx, r.Loc.CommonDir, tops...)
		c.watcher.SettingsStamp() // so they are read beside the branches
		return nil
	})
	sidesErr := c.readSides(ctx, r, worktrees, apart)
	versionErr := g.Wait()
	if err := cmp.Or(versionErr, sidesErr); err != nil {
		return nil, err
	}
	c.ConflictsKnown = c.version.AtLeast(2, 38)
	c.box, err = git.NewSandbox(r.Loc.CommonDir)
	return c, err
}

func (c *Comparison) readSides(ctx context.Context, r *repo.Repo, worktrees []repo.Worktree, apart bool) (err error) {
	c.branches, err = stack.Read(ctx, r)
	if err != nil {
		return err
	}
	c.Sides, err = sidesOf(ctx, r, c.branches, worktrees, apart)
	return err
}

// side returns the side of the worktree at top, or nil.
func (c *Comparison) side(top string) *Side {
	if i := slices.IndexFunc(c.Sides, func(s *Side) bool { return s.Top == top }); i >= 0 {
		return c.Sides[i]
	}
	return nil
}

// survey gives each side its commit and its Start.
func (c *Comparison) survey(ctx context.Context, how reading) error {
	if err := c.snapshot(ctx, c.Sides, how); err != nil {
		return err
	}
	return c.findStarts(ctx)
}

func (c *Comparison) findStarts(ctx context.Context) error {
	var below, tips []string
	for _, side := range c.Sides {
		below = append(below, side.lineage.Below...)
	}
	objects, err := c.box.Offline().Objects(ctx, below)
	if err != nil {
		return err
	}
	for _, side := range c.Sides {
		side.lineage.Below = slices.DeleteFunc(side.lineage.Below, func(id string) bool { return !slices.Contains(objects, git.Object{ID: id, Type: "commit"}) })
		tips = append(tips, side.commit)
		tips = append(tips, side.under()...)
	}
	c.history, err = c.readHistory(ctx, tips)
	if err != nil {
		return err
	}
	for _, side := range c.Sides {
		side.Start = side.head
		if bases := c.history.bases(side.commit, side.under()...); len(bases) > 0 {
			side.Start = bases[0]
		}
		side.from = cmp.Or(side.from, side.Start)
	}
	return nil
}

// pair makes the pairs that are wanted, with the files that they share.
func (c *Comparison) pair(ctx context.Context, wanted func(a, b *Side) bool) error {
	sides := slices.DeleteFunc(slices.Clone(c.Sides), func(s *Side) bool { return !s.compared() })
	var spans []git.Span
	for i, a := range sides {
		spans = append(spans, a.own())
		for _, b := range sides[i+1:] {
			if wanted(a, b) && !a.isRival(b) {
				p := newPair(c.history, a, b)
				c.Pairs = append(c.Pairs, p)
				for _, m := range p.divergences {
					spans = append(spans, m.a.span, m.b.span)
				}
			}
		}
	}
	log, err := c.readChanges(ctx, spans)
	if err != nil {
		return err
	}
	for _, side := range sides {
		own := log[side.own()]
		side.Files = own.list()
		side.Err = cmp.Or(side.Err, own.err)
	}
	c.Pairs = slices.DeleteFunc(c.Pairs, func(p *Pair) bool { return !p.sideA.compared() || !p.sideB.compared() })
	c.log = log
	for _, p := range c.Pairs {
		p.read(log)
		p.asWorked = p.divergences
		if p.disjoint && c.shallow {
			p.Err = errShallow
		}
	}
	if err := c.alignNames(ctx); err != nil {
		return err
	}
	for _, p := range c.Pairs {
		p.findShared(log)
	}
	return c.dropInherited(ctx)
}

var errShallow = errors.New("this shallow clone has no commit that the two have in common; to fetch the rest: git fetch --unshallow")

// readMore adds the changes of more spans to the log.
func (c *Comparison) readMore(ctx context.Context, spans []git.Span) error {
	unread := slices.DeleteFunc(slices.Clone(spans), func(span git.Span) bool { return c.log[span].files != nil })
	more, err := c.readChanges(ctx, unread)
	maps.Copy(c.log, more)
	return err
}

func (s *Side) own() git.Span { return git.Span{From: s.from, To: s.commit} }
