// Package remove moves worktrees to the trash, and frees the space of what is there.
package remove

import (
	"context"

	"github.com/sapwood/sapwood/internal/branch/stack"
	"github.com/sapwood/sapwood/internal/history/trash"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/config"
	"github.com/sapwood/sapwood/internal/repo/op"
	"github.com/sapwood/sapwood/internal/repo/scratch"
	"github.com/sapwood/sapwood/internal/repo/task"
	"github.com/sapwood/sapwood/internal/sys/pathid"
	"github.com/sapwood/sapwood/internal/sys/statefile"
	"github.com/sapwood/sapwood/worktree/api"
)

// Options adds to the user's options what only another command knows.
type Options struct {
	api.RemoveOptions

	// DespiteWork is Force for uncommitted work alone: a worktree that is in use is still refused.
	DespiteWork bool
	// Exact refuses a worktree whose HEAD is no longer as the caller saw it.
	Exact bool
	// Landed says that the caller has just landed all of its work, so its branch can go.
	Landed bool
	// Into is the branch that must have the work otherwise; empty for the default branch.
	Into string
	// HandedDown says that the caller has given the branch's children another base.
	HandedDown bool
	// Stack is the branches as the caller has just read them; may be nil.
	Stack *stack.Stack
	// Batch is what the removals of one command share; may be nil.
	Batch *Batch
}

func (o Options) overridesWork() bool { return o.Force || o.DespiteWork }

func (o Options) inUse() IfInUse { return IfInUse{Stop: o.Stop, Ignore: o.Force} }

// Result is the report of a removal, with the entry that it made. After a kill, the report has
// only the entry's description and BranchDeleted.
type Result struct {
	api.Removed
	Entry *trash.Entry
}

// setEntry completes the result once the worktree is in the trash.
func (res *Result) setEntry(e *trash.Entry, user config.User, branchDeleted bool) {
	res.Entry = e
	res.TrashEntry = e.Describe(user)
	res.BranchDeleted = branchDeleted
	_, res.DependenciesExpire = e.Expiry(user)
}

// Run removes the named worktree, or finishes its removal.
func Run(ctx context.Context, r *repo.Repo, name string, opts Options) (result *Result, err error) {
	resumed, err := opts.batch().Resume(ctx, r, name)
	if err != nil {
		return resumed, err
	}
	if resumed != nil {
		return resumed, nil
	}
	w, err := opts.batch().find(ctx, r, name)
	if err != nil {
		return nil, err
	}
	intent := op.Intent{Kind: op.Remove, Name: w.Name, Claims: []op.Claim{op.Worktree(w.Path)}}
	err = r.Ops.Run(ctx, intent, func(ctx context.Context, o *op.Op) error {
		if o.Disturbed() {
			if w, err = r.Again(ctx, w); err != nil {
				return err
			}
		}
		result, err = Within(ctx, r, o, w, opts)
		return err
	})
	return result, err
}

// Within removes w as a step of an operation that has claimed the worktree.
func Within(ctx context.Context, r *repo.Repo, o *op.Op, w repo.Worktree, opts Options) (*Result, error) {
	w.Path = pathid.Physical(w.Path) // a symlink may have been left in its place
	hooked, err := runHooks(ctx, r, o, w, opts)
	if err != nil {
		return nil, err
	}
	if hooked && !opts.Exact { // a hook may commit
		if w, err = r.Again(ctx, w); err != nil {
			return nil, err
		}
	}
	if err := o.Claim(ctx, op.Copies(w.Path)); err != nil { // only now, since a hook may sync
		return nil, err
	}
	found, err := inspect(ctx, r, w, opts)
	if err != nil {
		return nil, err
	}
	vacated, err := opts.inUse().Vacate(ctx, w.Path, found.checkout.GitDir)
	if err != nil {
		return nil, err
	}
	if len(vacated.Stopped) > 0 { // they may have written as they ended
		found, err = inspect(ctx, r, w, opts)
		if err != nil {
			return nil, err
		}
	}
	found.result.Processes = Describe(vacated.Processes)
	found.result.Stopped = Describe(vacated.Stopped)
	if found.record.DeleteBranch && !opts.HandedDown {
		if err := found.stack.HandDown(ctx, o, w.Branch, found.stack.Default, w.Commit); err != nil {
			return nil, err
		}
	}
	found.recordEnding(ctx, r, o, w, opts)
	s := &Step{Entry: scratch.NewID(), Name: statefile.Bytes(w.Name), Path: statefile.Bytes(w.Path), repo: r, found: found, exact: opts.Exact}
	background, _ := task.Read(found.checkout.GitDir)
	if err := o.Do(ctx, s); err != nil {
		return nil, err
	}
	background.CloseWindow(ctx)
	found.result.setEntry(s.entry, r.User, s.BranchDeleted)
	return &found.result, nil
}
