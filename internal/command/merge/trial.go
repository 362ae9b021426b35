package merge

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/sapwood/sapwood/internal/branch/checkout"
	"github.com/sapwood/sapwood/internal/command/create"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/hook"
	"github.com/sapwood/sapwood/internal/outcome/finding"
	"github.com/sapwood/sapwood/internal/repo/config"
	"github.com/sapwood/sapwood/internal/repo/op"
	"github.com/sapwood/sapwood/internal/sys/statefile"
)

// trial simulates the landing of a plan's worktrees: it makes their commits, and moves no ref.
type trial struct {
	*planner
	tips   map[string]string // where the targets would be
	landed map[*candidate]*Result
	work   map[string]targetCheckout // by branch

	runsHooks bool // the pre-merge hooks try each step
}

// targetCheckout is the worktree that has a target. Its top is empty if none does.
type targetCheckout struct {
	top  string
	work []finding.Finding
}

func (p *planner) newTrial() *trial {
	return &trial{planner: p, tips: map[string]string{}, landed: map[*candidate]*Result{}, work: map[string]targetCheckout{}}
}

// replay returns what landing a worktree next would give.
func (t *trial) replay(ctx context.Context, c *candidate) (*Result, error) {
	if c.refused != nil {
		return nil, c.refused
	}
	to := landing{into: c.into, base: t.stack.Base(c.w.Branch)}
	if parent := t.landed[c.parent]; parent != nil && t.stack.LongLived(ctx, c.parent.w.Branch).IsNo() {
		to = landing{into: parent.Into, base: parent.Into, handedDown: []string{c.parent.w.Commit}}
	}
	to.onto = cmp.Or(t.tips[to.into], t.stack.Tip(to.into))
	result, err := c.replay(ctx, t.Repo, t.session, to, t.opts.MergeOptions)
	if err != nil {
		return nil, err
	}
	return &result, nil
}

// accept makes a result the one that the next steps land on.
func (t *trial) accept(c *candidate, result *Result) {
	t.landed[c] = result
	t.tips[result.Into] = result.Commit
}

// try replays a worktree, checks for breaks and for files in the way as a real landing does, and
// runs test, which may be nil. If all of that passes, it accepts the result.
func (t *trial) try(ctx context.Context, c *candidate, test func(*candidate, *Result) error) (*Result, error) {
	result, err := t.replay(ctx, c)
	if err != nil {
		return nil, err
	}
	if onto := cmp.Or(t.tips[result.Into], t.stack.Tip(result.Into)); result.Commit != onto {
		if err := t.approve(ctx, c, result, onto); err != nil {
			return nil, err
		}
		if test != nil {
			if err := test(c, result); err != nil {
				return nil, err
			}
		}
	}
	t.accept(c, result)
	return result, nil
}

// approve refuses a step with a break, or else one that would overwrite a file in the worktree or in
// the target's checkout. Each of the three looks covers all that has landed before, so they run side
// by side.
func (t *trial) approve(ctx context.Context, c *candidate, result *Result, onto string) error {
	var breaksErr, ownErr, targetErr error
	var looks sync.WaitGroup
	looks.Go(func() { breaksErr = t.approveBreaks(ctx, c, result, onto) })
	looks.Go(func() { ownErr = t.checkWay(ctx, targetCheckout{top: c.w.Path}, c.w.Commit, result.Commit) })
	looks.Go(func() { targetErr = t.checkTarget(ctx, result.Into, result.Commit) })
	looks.Wait()
	return cmp.Or(breaksErr, ownErr, targetErr)
}

// checkTarget is checkWay for the worktree that has a target, if any does.
func (t *trial) checkTarget(ctx context.Context, into, goal string) error {
	tip := t.stack.Tip(into)
	target, seen := t.work[into]
	if !seen {
		top, work, err := (&checkout.Move{Repo: t.Repo, Branch: statefile.Bytes(into), From: tip, To: tip}).Survey(ctx)
		if err != nil {
			return err
		}
		target = targetCheckout{top, work}
		t.work[into] = target
	}
	if target.top == "" {
		return nil
	}
	return t.checkWay(ctx, target, tip, goal)
}

// checkWay refuses a move between two commits that would overwrite a file in a checkout.
func (t *trial) checkWay(ctx context.Context, at targetCheckout, from, to string) error {
	changes, err := t.Git.ObjectDB().CompareTrees(ctx, []git.CommitPair{{Old: from, New: to}})
	if err != nil {
		return err
	}
	return checkout.CheckWay(at.top, changes[0], at.work)
}

// run tries all steps.
func (t *trial) run(ctx context.Context, order []*candidate, test func(*candidate, *Result) error) []Step {
	return t.walk(ctx, order, test != nil, func(c *candidate) (*Result, error) { return t.try(ctx, c, test) })
}

// check runs the pre-merge hooks on each step's result, in a scratch worktree.
func (p *planner) check(ctx context.Context, order []*candidate) (steps []Step, err error) {
	hooks := hook.Runner{Options: p.opts.Hooks, Repo: p.Repo}
	hooks.Source, err = p.Source(ctx, "")
	if err != nil {
		return nil, err
	}
	hooked, err := hooks.Any(config.PreMerge)
	if err != nil {
		return nil, err
	}
	if !hooked && p.opts.Hooks.Output != nil {
		_, _ = fmt.Fprintln(p.opts.Hooks.Output, "No pre-merge hook is set, so only conflicts and breaks are looked for")
	}
	if !hooked || len(order) == 0 {
		return p.newTrial().run(ctx, order, func(*candidate, *Result) error { return nil }), nil
	}
	if err := hooks.Check(config.PreMerge); err != nil {
		return nil, err
	}
	at := p.stack.Tip(order[0].into)
	err = create.Scratch(ctx, p.Repo, at, func(ctx context.Context, o *op.Op, top string) error {
		hooks.Op = o
		t := p.newTrial()
		t.runsHooks = true
		steps = t.run(ctx, order, func(c *candidate, result *Result) error {
			if err := git.At(top).WithoutHooks().Files().ResetScratch(ctx, result.Commit); err != nil {
				return err
			}
			w := c.w
			w.Path = top
			changed, err := changedLockFiles(ctx, p.Repo, at, result.Commit)
			if err != nil {
				return err
			}
			at = result.Commit
			if err := installForTest(ctx, hooks, w, changed); err != nil {
				return failedAt(err, result.Commit)
			}
			err = hooks.Run(ctx, config.PreMerge, w, "SAPWOOD_TARGET="+result.Into)
			c.recordCheck(ctx, hooks, result.Commit, err)
			return failedAt(err, result.Commit)
		})
		return nil
	})
	return steps, err
}
