package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/branch/commit"
	"github.com/sapwood/sapwood/internal/branch/replay"
	"github.com/sapwood/sapwood/internal/branch/stack"
	"github.com/sapwood/sapwood/internal/command/remove"
	"github.com/sapwood/sapwood/internal/compare/breaks"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/history/trash"
	"github.com/sapwood/sapwood/internal/hook"
	"github.com/sapwood/sapwood/internal/outcome/refusal"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/op"
	"github.com/sapwood/sapwood/worktree/api"
)

// PlanOptions adjusts Plan.
type PlanOptions = api.PlanOptions

// What may become of a step: the values of [api.PlanStep.Result].
const (
	Merged     = "merged"
	WouldMerge = "would_merge"
	Conflict   = "conflict"
	Break      = "break"
	HookFailed = "hook_failed"
	Skipped    = "skipped"
)

// isClash reports whether a step was set aside for a conflict, or for a break, which counts as one.
func isClash(step Step) bool { return step.Result == Conflict || step.Result == Break }

// Step is one worktree of a plan.
type Step = api.PlanStep

// candidate is a worktree that a plan tries to land.
type candidate struct {
	subject
	into    string     // its target, as things stand
	parent  *candidate // if that is in the plan
	refused error
	passed  error        // why "--all" or a pattern passes over it, if it does
	rivals  []*candidate // those that it conflicts with, as far as that was looked into

	wouldCommit *api.Committed // nil unless the plan commits its uncommitted work
}

// planner is one call of Plan.
type planner struct {
	*repo.Repo
	opts       PlanOptions
	stack      *stack.Stack
	candidates []*candidate // parents first
	session    *replay.Session
	summaries  breaks.Summaries // each step is compared with all that has landed before it
}

// planSeveral merges worktrees in the order that lands the most. The error is about the
// plan as a whole; each worktree's own is in its step.
func planSeveral(ctx context.Context, r *repo.Repo, names []string, opts PlanOptions) (steps []Step, err error) {
	ctx = op.WithCommand(ctx, strings.Join(append([]string{"merge"}, names...), " "))
	// The web page asks for dry runs all day, so their commits stay out of the repository.
	if opts.DryRun && !opts.Check {
		box, err := r.Git.NewSandbox()
		if err != nil {
			return nil, err
		}
		defer box.Close()
		diverted := *r
		diverted.Git = box.Divert(r.Git)
		r = &diverted
	}
	// One batch serves all steps, so that what has landed is read only once.
	ctx, end := git.Batch(ctx)
	defer end()
	p := &planner{Repo: r, opts: opts, session: replay.New(r, r.Loc.CommonDir), summaries: breaks.Summaries{}}
	defer p.session.Close()
	p.session.Draft = true
	steps, err = p.choose(ctx, names)
	if err != nil {
		return nil, err
	}
	if !opts.DryRun && !opts.Check {
		if err := p.checkMessages(ctx); err != nil {
			return steps, err
		}
	}
	order, trial, err := p.order(ctx)
	if err != nil {
		return nil, err
	}
	switch {
	case opts.Check:
		trial, err = p.check(ctx, order)
	case opts.DryRun:
		trial, err = p.foresee(ctx, order, trial)
		for _, step := range trial {
			p.done(step)
		}
	default:
		trial = p.land(ctx, order)
	}
	return append(steps, trial...), cmp.Or(err, ctx.Err())
}

// choose sets the candidates. It returns steps for the worktrees that an earlier run of the
// plan, which was cut short, has landed, and for those that "--all" passes over.
func (p *planner) choose(ctx context.Context, names []string) (landed []Step, err error) {
	var finished []*remove.Result
	if !p.opts.DryRun && !p.opts.Check {
		finished, err = remove.ResumeAll(ctx, p.Repo)
		if err != nil {
			return nil, err
		}
	}
	p.stack, err = readStack(ctx, p.Repo)
	if err != nil {
		return nil, err
	}
	if _, err := (&subject{stack: p.stack}).target(ctx, p.Repo, p.opts.Into); err != nil {
		return nil, err
	}
	all, err := p.List(ctx)
	if err != nil {
		return nil, err
	}
	names, landed, err = p.withoutLanded(ctx, all, names, finished)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(w repo.Worktree) bool {
		return w.Bare || w.Main || w.Branch == "" || w.Branch == p.stack.Default || w.Branch == p.stack.Target(p.opts.Into)
	})
	if !p.opts.All {
		chosen, err = p.Select(all, names)
		if err != nil {
			return nil, err
		}
	}
	p.stack.ParentsFirst(chosen)
	passed, err := p.examine(ctx, chosen, p.namedOutright(all, names))
	return append(landed, passed...), err
}

// namedOutright returns the tops of the worktrees that are given by a name, and not only by a pattern.
func (p *planner) namedOutright(all []repo.Worktree, names []string) map[string]bool {
	tops := map[string]bool{}
	for _, name := range names {
		if w, err := p.FindAmong(all, name); err == nil {
			tops[w.Path] = true
		}
	}
	return tops
}

// withoutLanded takes out the names of worktrees that are in the trash and merged.
func (p *planner) withoutLanded(ctx context.Context, all []repo.Worktree, names []string, finished []*remove.Result) (left []string, landed []Step, err error) {
	if len(names) == 0 && !p.opts.All {
		return []string{""}, nil, nil
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		if _, err := p.FindAmong(all, name); !errors.Is(err, refusal.ErrNotFound) || repo.IsPattern(name) {
			left = append(left, name)
			continue
		}
		entries := trash.List(p.Loc.CommonDir)
		into := ""
		i := slices.IndexFunc(entries, func(e *trash.Entry) bool { return e.Err == nil && e.Whole() && string(e.Name) == name })
		if i >= 0 {
			into, err = landedIn(ctx, p.stack, p.opts.Into, entries[i])
			if err != nil {
				return nil, nil, err
			}
		}
		if into == "" {
			return nil, nil, repo.NoWorktree(name)
		}
		step := Step{Name: name, Into: into, Commit: p.stack.Tip(into), Result: Merged}
		if j := slices.IndexFunc(finished, func(r *remove.Result) bool { return r.Entry.ID == entries[i].ID }); j >= 0 {
			step.Removed = &finished[j].Removed
		}
		landed = append(landed, step)
	}
	for _, step := range landed {
		p.done(step)
	}
	return left, landed, nil
}

// examine looks into the worktrees side by side, and makes them candidates. It returns steps
// for those that are passed over.
func (p *planner) examine(ctx context.Context, chosen []repo.Worktree, named map[string]bool) (passed []Step, err error) {
	all := make([]*candidate, len(chosen))
	wanted := make([]bool, len(chosen))
	registered, err := gitdir.Registrations(p.Loc.CommonDir)
	if err != nil {
		return nil, err
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.NumCPU() + 1)
	for i, w := range chosen {
		workers.Go(func() (err error) {
			c := &candidate{subject: subject{stack: p.stack, w: w, registered: registered}}
			c.into, err = c.target(ctx, p.Repo, p.opts.Into)
			if err != nil {
				return err
			}
			all[i] = c
			c.refused = c.examine(ctx, p.Repo, c.into, p.opts.MergeOptions)
			c.draft.Close()
			wanted[i], err = p.wants(ctx, c)
			if err != nil {
				return err
			}
			switch {
			case named[w.Path]:
			case !p.opts.All:
				c.passed = c.checkNoRivalAmong(p.Repo, chosen)
			case wanted[i]:
				c.passed = c.checkMineAndFinished(ctx, p.Repo, c.into)
			case len(c.lineage.Reached) > 0: // all of its commits have landed
				c.passed = c.checkNotReverted(ctx, p.Repo, c.into)
				wanted[i] = c.passed != nil
			}
			c.standOnDraft()
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	byBranch := map[string]*candidate{}
	for i, c := range all {
		switch {
		case !wanted[i]:
		case c.passed != nil:
			step := Step{Name: c.w.Name, Into: c.into, Result: Skipped}
			p.judge(&step, nil, c.passed)
			passed = append(passed, step)
			p.done(step)
		default:
			c.parent = byBranch[p.stack.Parent(p.HeldBranch(c.w))]
			p.candidates = append(p.candidates, c)
			if branch := p.HeldBranch(c.w); branch != "" {
				byBranch[branch] = c
			}
		}
	}
	p.candidates = startsFirst(p.candidates, byBranch)
	return passed, nil
}

// wants reports whether a worktree is in the plan. "--all" leaves out those that are not ready.
func (p *planner) wants(ctx context.Context, c *candidate) (bool, error) {
	switch {
	case !p.opts.All:
		return true, nil
	case c.uncommitted && commit.Wanted(p.opts.CommitOptions):
		return true, nil
	case refusal.Is(c.refused, refusal.UncommittedWork, refusal.Unfinished, refusal.WorktreeMissing, refusal.UntrustedCode):
		return false, nil
	}
	own, err := p.Git.History().Beyond(ctx, cmp.Or(c.w.Commit, p.stack.Tip(c.into)), p.stack.Tip(c.into), c.lineage.Below...)
	return len(own) > 0 || p.cutShort(c), err
}

// cutShort reports whether a merge of the worktree was killed, perhaps after its landing.
func (p *planner) cutShort(c *candidate) bool {
	pending, _ := p.Ops.Pending() // the merge reports that error
	return slices.ContainsFunc(pending, func(r op.Record) bool { return r.Kind == op.Merge && slices.Contains(r.Claims, op.Worktree(c.w.Path)) })
}

func (p *planner) done(step Step) {
	if p.opts.Done != nil {
		p.opts.Done(step)
	}
}

// walk takes the steps in order. A worktree whose parent has not landed is set aside.
func (p *planner) walk(ctx context.Context, order []*candidate, report bool, try func(*candidate) (*Result, error)) []Step {
	steps := make([]Step, 0, len(order))
	landed := map[*candidate]bool{}
	for i, c := range order {
		if ctx.Err() != nil {
			break
		}
		step := Step{Name: c.w.Name, Into: c.into, Result: Skipped}
		if c.parent != nil && !landed[c.parent] {
			step.BlockedBy = []string{c.parent.w.Name}
		} else {
			if report && p.opts.Begun != nil {
				p.opts.Begun(c.w.Name, i+1, len(order))
			}
			result, err := try(c)
			landed[c] = result != nil
			p.judge(&step, result, err)
			if p.opts.DryRun || p.opts.Check {
				step.Committed = c.wouldCommit
			}
		}
		for _, rival := range c.rivals {
			// A child has its parent's commits, and with them its conflicts.
			if isClash(step) && landed[rival] && !slices.Contains(c.rivals, rival.parent) {
				step.BlockedBy = append(step.BlockedBy, rival.w.Name)
			}
		}
		steps = append(steps, step)
		if report {
			p.done(step)
		}
	}
	return steps
}

// judge fills in a step from what its merge returned. The step gets no error if the worktree is
// only passed over.
func judge(step *Step, result *Result, err error) {
	refused, _ := errors.AsType[*refusal.Error](err)
	_, hookFailed := errors.AsType[*hook.Error](err)
	broken, isBreak := errors.AsType[*breakError](err)
	if carried, isCarried := errors.AsType[*carriedError](err); isCarried {
		step.Carried = carried.commits
	}
	if after, wasCommitted := errors.AsType[*committedError](err); wasCommitted {
		step.Committed = after.committed
	}
	switch {
	case result != nil:
		*step = result.Step
		step.Result = Merged
	case refusal.Is(err, refusal.Conflict):
		step.Result = Conflict
		step.Conflicts = refused.Paths
	case refusal.Is(err, refusal.WouldOverwrite):
		step.Conflicts = refused.Paths
	case isBreak:
		step.Result = Break
		step.Breaks = broken.breaks
	case hookFailed:
		step.Result = HookFailed
	}
	if err == nil {
		return
	}
	step.Detail = err.Error()
	if _, isPassedOver := errors.AsType[passedOver](err); !isPassedOver {
		step.Err = err
	}
}

// judge also knows that a dry run or a check has landed nothing.
func (p *planner) judge(step *Step, result *Result, err error) {
	judge(step, result, err)
	if result != nil && (p.opts.DryRun || p.opts.Check) {
		step.Result = WouldMerge
		step.Commit = ""
	}
}

// land merges for real, each worktree as an operation of its own.
func (p *planner) land(ctx context.Context, order []*candidate) []Step {
	planned := func(branch string) bool {
		return slices.ContainsFunc(order, func(c *candidate) bool { return c.w.Branch == branch })
	}
	removals := new(remove.Batch)
	return p.walk(ctx, order, true, func(c *candidate) (*Result, error) {
		find := func(ctx context.Context) (repo.Worktree, error) { return p.Again(ctx, c.w) }
		return merge(ctx, p.Repo, c.w.Path, p.opts, setting{find: find, spared: planned, summaries: p.summaries, removals: removals})
	})
}

// failure sums up the steps that have not landed, or is nil. It is a refusal unless only
// hooks and the like have failed.
func failure(steps []Step) error {
	var names []string
	var first error
	for _, step := range steps {
		if step.Err != nil || waitsForParent(step) {
			names = append(names, step.Name)
		}
		isFirstRefusal := refusal.Is(step.Err) && !refusal.Is(first)
		if first == nil || isFirstRefusal {
			first = step.Err
		}
	}
	if first == nil {
		return nil
	}
	summary := fmt.Sprintf("%d of %d did not go through: %s", len(names), len(steps), strings.Join(names, ", "))
	if refused, ok := errors.AsType[*refusal.Error](first); ok {
		return refusal.New(refused.Code, refused.Path, "%s", summary)
	}
	return &planError{summary, first}
}

// waitsForParent reports whether a step was not tried, because its parent has not landed.
func waitsForParent(step Step) bool { return step.Result == Skipped && len(step.BlockedBy) > 0 }

// planError is a failure whose own words have been shown with its step.
type planError struct {
	summary string
	cause   error
}

func (e *planError) Error() string { return e.summary }
func (e *planError) Unwrap() error { return e.cause }
