package restore

import (
	"context"
	"fmt"
	"strings"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/history/trash"
)

// regainBranch recreates an entry's branch if it is gone, or says what keeps the
// worktree from having it.
func (s *step) regainBranch(ctx context.Context, g git.Git, e *trash.Entry) (obstacle string, err error) {
	branch := string(e.Branch)
	other, err := s.repo.OtherHolder(ctx, branch, string(e.Path))
	if err != nil {
		return "", err
	}
	if other != "" {
		return fmt.Sprintf("is checked out at %q", other), nil
	}
	alias, err := gitdir.Alias(ctx, s.repo.Loc.CommonDir, branch, nil)
	if err != nil {
		return "", err
	}
	if alias != "" {
		return "cannot be made again beside " + alias, nil
	}
	at, err := g.Resolve(ctx, git.Heads+branch)
	if err != nil {
		return "", err
	}
	switch {
	case e.Commit == "":
		return "", nil
	case at == "":
		err := e.WithReflog(func() error {
			return g.WithoutHooks().UpdateRefs(ctx, "sapwood: restore", git.RefUpdate{Name: git.Heads + branch, New: e.Commit})
		})
		if err != nil {
			return clashWith(ctx, g, git.Heads+branch, err)
		}
		s.NewBranch = e.Branch
		s.Commit = e.Commit
	case at != e.Commit:
		return "has moved", nil
	}
	present, err := g.Configuration().BranchSettings(ctx, branch)
	if err != nil {
		return "", err
	}
	for _, setting := range e.BranchSettings {
		key := string(setting.Key)
		if git.Last(present, key) != "" {
			continue
		}
		if err := g.Configuration().Add(ctx, git.Setting{Key: key, Value: string(setting.Value)}); err != nil {
			return "", err
		}
	}
	return "", nil
}

// clashWith explains a failure to make a branch by another whose name is in its way, as
// "a" is for "a/b". Any other failure may pass, so it is returned.
func clashWith(ctx context.Context, g git.Git, ref string, failure error) (obstacle string, err error) {
	others, _ := g.Refs(ctx, git.Heads)
	for _, other := range others {
		if strings.HasPrefix(ref, other.Name+"/") || strings.HasPrefix(other.Name, ref+"/") {
			return "cannot be made again beside " + strings.TrimPrefix(other.Name, git.Heads), nil
		}
	}
	return "", failure
}
