package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/hook"
	"github.com/sapwood/sapwood/internal/outcome/label"
	"github.com/sapwood/sapwood/internal/repo/activity"
	"github.com/sapwood/sapwood/internal/repo/config"
	"github.com/sapwood/sapwood/internal/sys/pathid"
	"github.com/sapwood/sapwood/worktree/api"
)

// forecast is the trial of a dry run where there are hooks. It runs none, but a merge's outcome
// depends on them: it refuses hooks that are not trusted, and lets them overrule a break.
// And if they have failed on the very code that a step gives, that is the best word on the step.
type forecast struct {
	*trial
	hooks       hook.Runner
	settingsErr error // an earlier step has landed a settings file that cannot be read
	checks      map[*candidate]*api.Check
	overrulable map[*candidate][]string // the hooks not run, for a step whose break they may overrule
}

// foresee returns the steps of a dry run, given those of a trial that has not looked at hooks.
func (p *planner) foresee(ctx context.Context, order []*candidate, withoutHooks []Step) ([]Step, error) {
	if p.opts.Hooks.Skip || len(order) == 0 {
		return withoutHooks, nil
	}
	ctx, end := git.Batch(ctx)
	defer end()
	source, err := p.Source(ctx, "")
	if err != nil {
		return nil, err
	}
	// A dry run asks nobody, and so approves nothing.
	f := &forecast{trial: p.newTrial(), hooks: hook.Runner{Repo: p.Repo, Source: source}}
	f.checks = map[*candidate]*api.Check{}
	f.overrulable = map[*candidate][]string{}
	moments, refused := f.moments()
	if len(moments) == 0 && refused == nil {
		mayGainHooks, err := f.anyChangesSettings(ctx, order)
		if err != nil {
			return nil, err
		}
		if !mayGainHooks {
			return withoutHooks, nil
		}
	}
	steps := f.walk(ctx, order, false, func(c *candidate) (*Result, error) { return f.step(ctx, c) })
	for i := range steps {
		steps[i].LastCheck = f.checks[order[i]]
		if steps[i].Result == Break {
			steps[i].Unchecked = f.overrulable[order[i]]
		}
	}
	return steps, nil
}

// moments returns those at which the next merge would run hooks, or its refusal of them.
func (f *forecast) moments() (hooked []string, err error) {
	if f.settingsErr != nil {
		return nil, f.settingsErr
	}
	all := []string{config.PreMerge}
	if !f.opts.Keep {
		all = append(all, config.PreRemove)
	}
	for _, moment := range all {
		if err := f.hooks.Check(moment); err != nil {
			return nil, err
		}
		has, err := f.hooks.Any(moment)
		if err != nil {
			return nil, err
		}
		if has {
			hooked = append(hooked, moment)
		}
	}
	return hooked, nil
}

// anyChangesSettings reports whether some worktree's settings file is not its target's.
func (f *forecast) anyChangesSettings(ctx context.Context, order []*candidate) (bool, error) {
	var names []string
	for _, c := range order {
		if c.refused == nil {
			names = append(names, c.w.Commit+":"+config.ProjectFile, f.stack.Tip(c.into)+":"+config.ProjectFile)
		}
	}
	if len(names) == 0 {
		return false, nil
	}
	files, err := f.Git.ObjectDB().Objects(ctx, names)
	if err != nil {
		return false, err
	}
	for pair := range slices.Chunk(files, 2) {
		if pair[0].ID != pair[1].ID {
			return true, nil
		}
	}
	return false, nil
}

// step tries one worktree, and refuses in the order in which a merge does.
func (f *forecast) step(ctx context.Context, c *candidate) (*Result, error) {
	if c.refused != nil {
		return nil, c.refused
	}
	moments, err := f.moments()
	if err != nil {
		return nil, err
	}
	f.runsHooks = slices.Contains(moments, config.PreMerge)
	return f.try(ctx, c, func(c *candidate, result *Result) error {
		onto := cmp.Or(f.tips[result.Into], f.stack.Tip(result.Into))
		result.Unchecked = moments
		if f.runsHooks {
			if err := f.recall(ctx, c, result); err != nil {
				return err
			}
			if err := f.weighBreaks(ctx, c, result, onto); err != nil {
				return err
			}
		}
		return f.followSettings(ctx, result, onto)
	})
}

// weighBreaks refuses a step with a break, unless there is a yes or the hooks have passed on its result.
func (f *forecast) weighBreaks(ctx context.Context, c *candidate, result *Result, onto string) error {
	found, err := c.findBreaks(ctx, f.Git, f.summaries, result, onto)
	if err != nil {
		return err
	}
	last := f.checks[c]
	hasPassed := last != nil && last.Current && last.Passed
	if len(found) > 0 && !f.opts.Yes && !hasPassed {
		f.overrulable[c] = result.Unchecked
		return c.refuseBreaks(result.Into, found)
	}
	result.Breaks = found
	return nil
}

// recall notes a worktree's last check, and fails if that has failed on a step's result.
func (f *forecast) recall(ctx context.Context, c *candidate, result *Result) error {
	last := activity.LastCheck(c.checkout.GitDir)
	if last == nil {
		return nil
	}
	now, err := checkOf(ctx, f.hooks, result.Commit)
	if err != nil {
		return err
	}
	isCurrent := now.Tree == last.Tree && now.Hooks == last.Hooks
	f.checks[c] = &api.Check{Passed: last.Passed, Command: last.Failed, Time: last.Time, Current: isCurrent}
	if last.Passed || !isCurrent {
		return nil
	}
	cause := &hook.Error{Moment: config.PreMerge, Command: last.Failed, Path: c.w.Path, Err: errors.New("when it last ran")}
	return &planError{fmt.Sprintf("pre-merge hook %q failed on this code when it last ran; a merge or --check runs it again", last.Failed), cause}
}

// followSettings gives the next steps the settings file that a step would land in the checkout
// whose file counts.
func (f *forecast) followSettings(ctx context.Context, result *Result, onto string) error {
	if top := f.work[result.Into].top; top == "" || !pathid.Same(top, f.hooks.Source) {
		return nil
	}
	changes, err := f.Git.ObjectDB().CompareTrees(ctx, []git.CommitPair{{Old: onto, New: result.Commit}})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(changes[0], func(c git.TreeChange) bool { return c.Path == config.ProjectFile })
	if i < 0 {
		return nil
	}
	var content []byte
	if file := changes[0][i].New; file.IsFile() {
		err := f.Git.ObjectDB().ReadBlobs(ctx, []string{file.ID}, func(_ int, _ int64, blob io.Reader) (err error) {
			content, err = io.ReadAll(blob)
			return err
		})
		if err != nil {
			return err
		}
	}
	project, err := config.ParseProject(f.hooks.Source, content)
	f.hooks.Project = &project
	f.settingsErr = err
	return nil
}

// checkOf describes a run of the pre-merge hooks on a commit, without its outcome.
func checkOf(ctx context.Context, hooks hook.Runner, commit string) (activity.Check, error) {
	tree, err := hooks.Repo.Git.ObjectDB().TreeID(ctx, commit)
	if err != nil {
		return activity.Check{}, err
	}
	digest, err := hooks.Digest(config.PreMerge)
	return activity.Check{Tree: tree, Hooks: digest}, err
}

// recordCheck keeps for later dry runs how the pre-merge hooks have ended on a commit, given what
// running them returned. It serves only a display, and so does not fail.
func (s *subject) recordCheck(ctx context.Context, hooks hook.Runner, commit string, outcome error) {
	failure, failed := errors.AsType[*hook.Error](outcome)
	if outcome != nil && !failed {
		return
	}
	check, err := checkOf(ctx, hooks, commit)
	if err != nil {
		return
	}
	check.Time = time.Now()
	check.Passed = !failed
	if failed {
		check.Failed = label.Redact(failure.Command)
	}
	_ = activity.RecordCheck(s.checkout.GitDir, check)
}
