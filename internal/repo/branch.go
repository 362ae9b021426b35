package repo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/sys/pathid"
	"github.com/sapwood/sapwood/worktree/api"
)

// DeleteBranch deletes a branch, if it is still at commit and no worktree has it, and
// reports whether the branch is gone. The caller holds the repository lock, and g is the git that
// [Repo.Locked] gave.
func (r *Repo) DeleteBranch(ctx context.Context, g git.Git, name, commit string) (gone bool, err error) {
	if r.inUse(ctx, name) {
		return false, nil
	}
	alias, err := gitdir.Alias(ctx, r.Loc.CommonDir, name, nil)
	if err != nil {
		return false, err
	}
	if gitdir.SameBranch(r.Loc.CommonDir, alias, name) { // deleting "Main" would delete "main"
		return false, nil
	}
	ref := git.Heads + name
	err = g.UpdateRefs(ctx, "sapwood: delete", git.RefUpdate{Name: ref, Old: commit})
	if errors.Is(err, git.ErrRefMoved) {
		var at string
		at, err = g.Resolve(ctx, ref)
		if at != "" {
			return false, err
		}
	}
	if err != nil {
		return false, err
	}
	if r.inUse(ctx, name) { // someone has checked it out just now
		return false, g.CreateBranch(ctx, name, commit)
	}
	err = g.Configuration().DropBranchSettings(ctx, name)
	return true, err
}

// inUse reports whether a worktree has a branch. Doubt counts as yes.
func (r *Repo) inUse(ctx context.Context, branch string) bool {
	holders, err := r.Holders(ctx, branch)
	return err != nil || len(holders) > 0
}

// Holders returns the git directories of the worktrees that have a branch, or will return
// to it after a rebase or a bisection. Unlike List, it starts no process, except with reftable.
func (r *Repo) Holders(ctx context.Context, branch string) (gitDirs []string, err error) {
	all, err := gitdir.Linked(r.Loc.CommonDir)
	if !r.Loc.Bare {
		all = append(all, r.Loc.CommonDir)
	}
	for _, gitDir := range all {
		// One whose HEAD cannot be read is broken, or only being made.
		own, _ := gitdir.BranchIn(ctx, r.Loc.CommonDir, gitDir)
		if own == "" {
			own = gitdir.ReturnsTo(gitDir)
		}
		if gitdir.SameBranch(r.Loc.CommonDir, own, branch) {
			gitDirs = append(gitDirs, gitDir)
		}
	}
	return gitDirs, err
}

// Branch is declared in package api.
type Branch = api.Branch

// Branches returns the local branches, then the remote ones. With available, it leaves out each
// branch that a worktree has, and the remote branches of the same name.
func (r *Repo) Branches(ctx context.Context, available bool) ([]Branch, error) {
	worktrees, err := r.List(ctx)
	if err != nil {
		return nil, err
	}
	refs, err := r.Git.Refs(ctx, git.Heads, git.Remotes)
	if err != nil {
		return nil, err
	}
	remotes, err := r.Git.Configuration().RemoteNames(ctx)
	if err != nil {
		return nil, err
	}
	holders := map[string]Worktree{}
	for _, w := range worktrees {
		if held := r.HeldBranch(w); held != "" && !holders[held].Current {
			holders[held] = w
		}
		if w.Branch != "" && w.Commit == "" {
			refs = slices.Insert(refs, 0, git.Ref{Name: git.Heads + w.Branch})
		}
	}
	var branches []Branch
	for _, ref := range refs {
		name, local := strings.CutPrefix(ref.Name, git.Heads)
		b := Branch{Name: name, Commit: ref.Commit, Current: holders[name].Current, Worktree: holders[name].Path}
		if !local {
			b.Name = strings.TrimPrefix(ref.Name, git.Remotes)
			b.Remote, name = git.SplitRemote(remotes, b.Name)
		}
		if _, taken := holders[name]; ref.Target == "" && (!taken || !available) {
			branches = append(branches, b)
		}
	}
	return branches, nil
}

// TopOf returns where the worktree with one of the repository's git directories should be, or "".
func (r *Repo) TopOf(gitDir string) string {
	if gitDir == r.Loc.CommonDir {
		return r.Loc.Main
	}
	return gitdir.RegisteredTop(gitDir)
}

// OtherHolder returns the top of a worktree that has a branch and is not the one at top, or "". If
// that worktree's place is unknown, the result is its git directory.
func (r *Repo) OtherHolder(ctx context.Context, branch, top string) (string, error) {
	holders, err := r.Holders(ctx, branch)
	for _, gitDir := range holders {
		if other := r.TopOf(gitDir); !pathid.Same(other, top) {
			return cmp.Or(other, gitDir), err
		}
	}
	return "", err
}
