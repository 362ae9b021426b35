// Package update keeps worktrees current: it replays each one's own commits on its base, and
// moves it there with its uncommitted work. Each worktree is an operation of its own.
//
// A run has up to five stages, which are one command in the history: fetch, update, clean, install
// and push. Children leave a merged parent before it is removed, and the pre-push hook finds the
// packages installed. Each stage goes by the repository's state, so a rerun finishes a run that was
// cut short.
package update

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/branch/checkout"
	"github.com/sapwood/sapwood/internal/branch/stack"
	"github.com/sapwood/sapwood/internal/command/push"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/forge"
	"github.com/sapwood/sapwood/internal/outcome/refusal"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/op"
	"github.com/sapwood/sapwood/internal/sys/lock"
	"github.com/sapwood/sapwood/worktree/api"
)

// Options adjusts Run.
type Options = api.UpdateOptions

// What may become of a worktree: the values of [api.Updated.Result].
const (
	Updated  = "updated"
	Current  = "current"
	Conflict = "conflict"
	Skipped  = "skipped"
	Failed   = "failed"
)

// Result is a worktree's report, with what its children and the install hooks need to know.
type Result struct {
	api.Updated

	commit   string        // where the worktree is now
	worktree repo.Worktree // as it was before
	links    *stack.Editor // that were stored with it, or in a dry run would be; may be nil
}

// Reports returns what the user is told of each result.
func Reports(results []Result) []api.Updated {
	var reports []api.Updated
	for _, r := range results {
		reports = append(reports, r.Updated)
	}
	return reports
}

// resultAt returns the result of the worktree at a path, or nil.
func resultAt(results []Result, path string) *Result {
	if i := slices.IndexFunc(results, func(r Result) bool { return r.Path == path }); i >= 0 {
		return &results[i]
	}
	return nil
}

// Dropped describes the commits that a replay has left out.
func Dropped(commits []git.Commit) []api.DroppedCommit {
	var dropped []api.DroppedCommit
	for _, c := range commits {
		dropped = append(dropped, api.DroppedCommit{Commit: c.ID, Subject: c.Subject()})
	}
	return dropped
}

// run is one call of Run.
type run struct {
	*repo.Repo
	Options
	stack *stack.Stack

	// These are what a fetch has found. They do not change once worktrees are being updated.
	fetched       *checkout.Move         // that fast-forwarded the default branch; may be nil
	supposed      map[string]string      // where the bases count as being that were not fast-forwarded
	gone          map[string]bool        // the branches whose copies their remotes have deleted
	forgotten     map[string][]git.Ref   // by branch, those of the deleted copies that are no longer on record
	merged        map[string]string      // the tips of the branches that are merged
	requests      map[string]forge.Found // by branch; nil unless the forge has answered
	defaultIsHeld bool                   // the default branch could not follow its upstream
	setbacks      []error                // that do not stop the run; any may be nil

	mu   sync.Mutex
	tips map[string]string // where the branches are that have moved, or in a dry run would have
}

func newRun(r *repo.Repo, opts Options) *run {
	return &run{
		Repo: r, Options: opts,
		supposed: map[string]string{}, gone: map[string]bool{}, merged: map[string]string{}, tips: map[string]string{},
	}
}

// Run updates the named worktrees, or the current one. The error is about the command as a
// whole; each worktree's own is in its result.
func Run(ctx context.Context, r *repo.Repo, names []string, opts Options) ([]api.Updated, error) {
	if err := validate(names, opts); err != nil {
		return nil, err
	}
	ctx = op.WithCommand(ctx, strings.Join(append([]string{"update"}, names...), " "))
	u := newRun(r, opts)
	if err := u.resumeForwarding(ctx); err != nil {
		return nil, err
	}
	resumed := u.resumeCleaning(ctx)
	all, err := r.List(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = []string{""}
	}
	var chosen []repo.Worktree
	if !opts.All {
		chosen, err = r.Select(all, names)
		if err != nil {
			return nil, err
		}
	}
	if opts.Resolve && len(chosen) != 1 {
		return nil, refusal.Usage("conflicts are resolved in one worktree at a time; name it")
	}
	if err := u.readStack(ctx); err != nil {
		return nil, err
	}
	if opts.All {
		chosen = slices.DeleteFunc(slices.Clone(all), func(w repo.Worktree) bool { return w.Bare || r.HeldBranch(w) == u.stack.Default })
	}
	if err := u.findBases(ctx, chosen); err != nil {
		return nil, err
	}
	u.begin("update", len(chosen))
	results := u.updateAll(ctx, chosen)
	cleanErr := u.clean(ctx, results)
	installErr := u.install(ctx, all, results)
	pushErr := u.push(ctx, results)
	reports := slices.Concat(resumed, Reports(results))
	return reports, cmp.Or(ctx.Err(), cleanErr, installErr, pushErr, u.setback(reports))
}

// begin tells the caller of the next stage.
func (u *run) begin(stage string, worktrees int) {
	if u.Stage != nil {
		u.Stage(stage, worktrees)
	}
}

// findBases settles the run's stack, after a fetch if one is wanted.
func (u *run) findBases(ctx context.Context, chosen []repo.Worktree) error {
	ctx, end := git.Batch(ctx)
	defer end()
	if u.Fetch || u.Forge {
		u.begin("fetch", len(chosen))
		return u.fetch(ctx, chosen)
	}
	if err := u.stack.Settle(ctx); err != nil {
		return err
	}
	if !u.Clean {
		return nil
	}
	return u.findMerged(ctx, u.branchesOf(chosen))
}

// Worktrees updates some worktrees as "--all" would, passing over those that are busy.
func Worktrees(ctx context.Context, r *repo.Repo, chosen []repo.Worktree, warnings io.Writer) ([]Result, error) {
	u := newRun(r, Options{All: true, Output: warnings})
	if err := u.readStack(ctx); err != nil {
		return nil, err
	}
	if err := u.stack.Settle(ctx); err != nil {
		return nil, err
	}
	return u.updateAll(ctx, chosen), nil
}

// readStack reads the branches, and checks that there is a base.
func (u *run) readStack(ctx context.Context) error {
	if err := u.reload(ctx); err != nil {
		return err
	}
	if u.stack.Default == "" && u.On == "" {
		_, err := u.NeedDefaultBranch(ctx)
		return cmp.Or(err, errors.New("the default branch has just changed; run it again"))
	}
	u.On = u.stack.Target(u.On)
	return u.stack.CheckParent(u.On)
}

// reload replaces the run's stack with a fresh one.
func (u *run) reload(ctx context.Context) (err error) {
	u.stack, err = u.read(ctx)
	return err
}

// read reads the branches, with the bases where the run supposes them to be.
func (u *run) read(ctx context.Context) (*stack.Stack, error) {
	s, err := stack.Read(ctx, u.Repo)
	if err != nil {
		return nil, err
	}
	for branch, commit := range u.supposed {
		s.Suppose(branch, commit)
	}
	return s, nil
}

// updateAll updates worktrees side by side, each once those that it is stacked on are done.
func (u *run) updateAll(ctx context.Context, chosen []repo.Worktree) []Result {
	u.stack.ParentsFirst(chosen)
	results := make([]Result, len(chosen))
	done := make([]chan struct{}, len(chosen))
	index := map[string]int{}
	ctx, end := git.Batch(ctx)
	defer end()
	var workers errgroup.Group
	workers.SetLimit(runtime.NumCPU() + 2) // some wait for a git, or for the pin's lock
	for i, w := range chosen {
		branch := u.HeldBranch(w)
		parent, stacked := index[u.stack.Parent(branch)]
		done[i] = make(chan struct{})
		if branch != "" && u.On == "" {
			index[branch] = i
		}
		workers.Go(func() error {
			defer close(done[i])
			one := &updater{run: u, stack: u.stack, w: w}
			if stacked {
				<-done[parent]
				one.parent = &results[parent]
			}
			results[i] = one.update(lock.Apart(ctx))
			u.mu.Lock()
			defer u.mu.Unlock()
			if w.Branch != "" && results[i].Result == Updated {
				u.tips[w.Branch] = results[i].commit
			}
			if u.Done != nil {
				u.Done(results[i].Updated)
			}
			return nil
		})
	}
	_ = workers.Wait() // each failure is in its result
	return results
}

// Failure sums up the updates that are a failure or a refusal, or else such pushes, or is nil.
func Failure(results []api.Updated) error {
	var tally refusal.Tally
	for _, r := range results {
		tally.Add(r.Name, r.Err)
	}
	const notUpdated = "worktrees were not updated"
	if err := tally.Err(notUpdated, notUpdated); err != nil {
		return err
	}
	return push.Failure(Pushes(results))
}
