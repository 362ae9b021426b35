// Package app is what the fronts share beyond the library: the work that follows a command in
// the background, the watcher's process, and the code and facts of each error.
package app

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood/internal/command/merge"
	"github.com/sapwood/sapwood/internal/command/remove"
	"github.com/sapwood/sapwood/internal/copy/draft"
	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/worktree"
)

// Repo is a repository as the sapwood program uses it. The library's methods only do their
// job; these also do what a process must around it. Call Close when the command is over.
type Repo struct {
	*worktree.Repo
	core   *repo.Repo // for what the library does not offer: the watcher, and the jobs
	warn   func(error)
	job    string      // that this process does in the background; empty for a command
	untidy atomic.Bool // something has gone to the trash
}

// Open opens the repository that encloses dir. warn is told of background work that cannot
// be started.
func Open(ctx context.Context, dir string, warn func(error)) (*Repo, error) {
	public, err := worktree.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &Repo{Repo: public, core: repo.Behind(public), warn: warn}, nil
}

// Close starts freeing the space of what has gone to the trash, of old checkpoints, or of a
// recycled spare that should no longer be kept. It also starts the watcher if one is wanted, or
// else the job that waits for spares to expire.
func (r *Repo) Close() {
	r.StartWatcher()
	r.startExpiry()
	r.tidyIf(checkpoint.TidyIsDue(r.Location().CommonDir))
	untidy := r.untidy.Swap(false)
	if untidy || !r.isJob() && draft.Overdue(r.Location().CommonDir) {
		r.start(tidyJob, r.Location().CommonDir)
	}
}

// Create also starts replacing the spare that it took, if the user keeps some.
func (r *Repo) Create(ctx context.Context, opts worktree.CreateOptions) (*worktree.Created, error) {
	made, err := r.Repo.Create(ctx, opts)
	if made == nil {
		return nil, err
	}
	r.replaceSpares(ctx, made.FromSpare)
	return made, err
}

// Sync calls the library's Sync. If that replaced anything, Close starts a tidy.
func (r *Repo) Sync(ctx context.Context, name string, opts worktree.SyncOptions) (*worktree.Synced, error) {
	synced, err := r.Repo.Sync(ctx, name, opts)
	r.tidyIf(synced != nil && synced.TrashID != "")
	return synced, err
}

// Remove leaves the worktrees and calls the library's Remove. Close then tidies the trash.
func (r *Repo) Remove(ctx context.Context, name string, opts worktree.RemoveOptions) (*worktree.Removed, error) {
	r.stepOut()
	removed, err := r.Repo.Remove(ctx, name, opts)
	r.tidyIf(removed != nil)
	return removed, err
}

// Remover returns a Remove for calling with each of the names, one after another. The results are
// the same, but what holds for all is found out once.
func (r *Repo) Remover(names []string, opts worktree.RemoveOptions) func(ctx context.Context, name string) (*worktree.Removed, error) {
	together := remove.Options{RemoveOptions: opts, Batch: remove.NewBatch(names)}
	return func(ctx context.Context, name string) (*worktree.Removed, error) {
		r.stepOut()
		result, err := remove.Run(ctx, r.core, name, together)
		r.tidyIf(result != nil)
		if result == nil {
			return nil, err
		}
		return &result.Removed, err
	}
}

// IsSingleMerge reports whether MergePlan is to land just one worktree, and so has no steps to
// report as it goes.
func IsSingleMerge(names []string, opts worktree.PlanOptions) bool {
	return merge.IsSingle(names, opts)
}

// MergePlan leaves the worktrees and calls the library's MergePlan. Close then tidies the trash.
func (r *Repo) MergePlan(ctx context.Context, names []string, opts worktree.PlanOptions) (*worktree.Plan, error) {
	r.stepOut()
	plan, err := r.Repo.MergePlan(ctx, names, opts)
	r.tidyIf(plan != nil && (opts.Check || slices.ContainsFunc(plan.Steps, func(s worktree.PlanStep) bool { return s.Removed != nil })))
	return plan, err
}

// Move leaves the worktrees and calls the library's Move.
func (r *Repo) Move(ctx context.Context, name, to string, opts worktree.MoveOptions) (*worktree.Moved, error) {
	r.stepOut()
	return r.Repo.Move(ctx, name, to, opts)
}

// IsPattern reports whether a name is a pattern, such as "try-*".
func IsPattern(name string) bool { return repo.IsPattern(name) }

// Expand replaces the patterns among the names with the linked worktrees that they match.
func (r *Repo) Expand(ctx context.Context, names []string) ([]string, error) {
	if !slices.ContainsFunc(names, repo.IsPattern) {
		return names, nil
	}
	all, err := r.List(ctx, worktree.ListOptions{})
	if err != nil {
		return nil, err
	}
	var candidates []string
	for _, w := range all {
		if !w.Main && !w.Bare {
			candidates = append(candidates, w.Name)
		}
	}
	return repo.ExpandPatterns(names, candidates)
}

// Clean leaves the worktrees and calls the library's Clean. Close then tidies the trash.
func (r *Repo) Clean(ctx context.Context, opts worktree.CleanOptions) ([]worktree.Cleaned, error) {
	r.stepOut()
	results, err := r.Repo.Clean(ctx, opts)
	r.tidyIf(slices.ContainsFunc(results, func(c worktree.Cleaned) bool { return c.Removed != nil }))
	return results, err
}

// Update calls the library's Update. If that is to remove worktrees, it does as Clean does.
func (r *Repo) Update(ctx context.Context, names []string, opts worktree.UpdateOptions) ([]worktree.Updated, error) {
	if opts.Clean {
		r.stepOut()
	}
	results, err := r.Repo.Update(ctx, names, opts)
	r.tidyIf(slices.ContainsFunc(results, func(u worktree.Updated) bool { return u.Cleaned != nil && u.Cleaned.Removed != nil }))
	return results, err
}

// TidyExpired has Close start a tidy if any of the entries, or its dependencies, has expired.
func (r *Repo) TidyExpired(entries []worktree.TrashEntry) {
	r.tidyIf(slices.ContainsFunc(entries, func(e worktree.TrashEntry) bool {
		return cmp.Or(e.DependenciesExpire, e.Expires).Before(time.Now())
	}))
}

func (r *Repo) tidyIf(needed bool) {
	if needed {
		r.untidy.Store(true)
	}
}

// stepOut takes this process out of the worktrees, since Windows cannot move a
// directory that is in use. The repository knows where it was opened.
func (r *Repo) stepOut() { _ = os.Chdir(r.Location().CommonDir) }
