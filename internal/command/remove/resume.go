package remove

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/sapwood/sapwood/internal/history/trash"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/op"
	"github.com/sapwood/sapwood/internal/sys/pathid"
)

// Resume recovers a removal of the named worktree that was cut short, which git may no
// longer list. It returns nil unless that finishes one.
func (b *Batch) Resume(ctx context.Context, r *repo.Repo, name string) (*Result, error) {
	finished, err := b.resume(ctx, r, func(s *Step) bool {
		path := string(s.Path)
		if name == "" || name == "." {
			return pathid.Same(path, r.Loc.Worktree)
		}
		return name == s.Entry || name == string(s.Name) || name == filepath.Base(path) || pathid.Same(r.Abs(name), path)
	})
	if len(finished) == 0 {
		return nil, err
	}
	return finished[0], err
}

// ResumeAll is Resume for every worktree.
func ResumeAll(ctx context.Context, r *repo.Repo) ([]*Result, error) {
	return new(Batch).resume(ctx, r, func(*Step) bool { return true })
}

// resume recovers the removals that match. It returns those that it finished, unless a new
// worktree has taken their place.
func (b *Batch) resume(ctx context.Context, r *repo.Repo, matches func(*Step) bool) (finished []*Result, err error) {
	if !b.imported {
		if err := Import(ctx, r); err != nil {
			return nil, err
		}
		b.imported = true
	}
	pending, err := r.Ops.Pending()
	errs := []error{err}
	for _, record := range pending {
		s := new(Step)
		if !record.Find(s) || !matches(s) {
			continue
		}
		outcome, done, err := r.Ops.Recover(ctx, record)
		errs = append(errs, err)
		if outcome != op.Finished || !done.Find(s) {
			continue
		}
		if e := trash.Find(r.Loc.CommonDir, s.Entry); e != nil && !hasSuccessor(e) {
			result := new(Result)
			result.setEntry(e, r.User, s.BranchDeleted)
			finished = append(finished, result)
		}
	}
	return finished, errors.Join(errs...)
}

// Import gives an operation to each removal that an earlier release left unfinished.
func Import(ctx context.Context, r *repo.Repo) error {
	return trash.Import(ctx, r, trash.Removing, func(e *trash.Entry) (op.Kind, op.Step) {
		if !e.Whole() {
			return op.Sync, &trash.SetAside{Entry: e.ID}
		}
		return op.Remove, &Step{Entry: e.ID, Name: e.Name, Path: e.Path}
	})
}
