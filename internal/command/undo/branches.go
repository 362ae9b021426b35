package undo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/outcome/refusal"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/op"
	"github.com/sapwood/sapwood/internal/sys/statefile"
)

// planRefs fills in the moves of the worktree's own branches, and returns a description of each.
func (u *planner) planRefs(ctx context.Context, s *returning, to checkpoint.Checkout, also []refMove) (parts []string, err error) {
	if to.Commit != "" {
		found, err := u.Git.Offline().Resolve(ctx, to.Commit)
		if err != nil {
			return nil, err
		}
		if found == "" {
			return nil, refusal.New(refusal.CannotUndo, string(s.Top), "git no longer has commit %.8s of that checkpoint; was history rewritten?", to.Commit)
		}
	}
	var wanted []git.RefUpdate
	for _, ref := range wantedRefs(to) {
		if strings.HasPrefix(ref.Name, git.Heads) {
			wanted = append(wanted, ref)
		}
	}
	own := len(wanted)
	for _, ref := range also {
		if ref.In != "" {
			s.Along = append(s.Along, ref)
		} else if !hasRef(wanted, string(ref.Name)) {
			wanted = append(wanted, ref.update())
		}
	}
	for i, ref := range wanted {
		name := strings.TrimPrefix(ref.Name, git.Heads)
		at, err := u.Branch(ctx, name)
		if err != nil {
			return nil, err
		}
		holder, err := u.OtherHolder(ctx, name, string(s.Top))
		if err != nil {
			return nil, err
		}
		optional := i >= own // the checkpoint itself does not name the branch
		switch {
		case optional && at == ref.New:
			continue
		case optional && (at != ref.Old || holder != ""):
			u.Notef("%s has been used since, and stays where it is", name)
			continue
		case holder != "":
			return nil, refusal.New(refusal.BranchCheckedOut, holder, "that checkpoint's branch, %q, is checked out in %q now", name, holder)
		}
		s.Refs = append(s.Refs, refMove{Name: statefile.Bytes(ref.Name), Old: at, New: ref.New})
		if at != ref.New {
			u.MoveBack(op.Rewind{Branch: name, From: at, To: ref.New})
			parts = append(parts, fmt.Sprintf("branch %s, from %.8s to %.8s", name, cmp.Or(at, "nothing"), cmp.Or(ref.New, "nothing")))
		}
	}
	return parts, nil
}

// wantedRefs returns the refs of a checkout, each with the value that it had as New.
func wantedRefs(k checkpoint.Checkout) (refs []git.RefUpdate) {
	if k.Branch != "" {
		refs = append(refs, git.RefUpdate{Name: git.Heads + string(k.Branch), New: k.Commit})
	}
	for _, ref := range k.Refs {
		refs = append(refs, git.RefUpdate{Name: string(ref.Name), New: ref.ID})
	}
	return refs
}

func hasRef(refs []git.RefUpdate, name string) bool {
	return slices.ContainsFunc(refs, func(ref git.RefUpdate) bool { return ref.Name == name })
}

// checkSubmodules applies a rewindCheck to the branch of each submodule that the worktree at top
// has now, and notes the commits that leave those branches.
func (u *planner) checkSubmodules(ctx context.Context, top string, now []*checkpoint.Snapshot, to []*checkpoint.Loaded, since time.Time) error {
	for _, l := range to[1:] {
		if had := snapshotAt(now, l.Path); had == nil || l.Branch == "" || had.SameGit(l.Checkout) {
			continue
		}
		r, err := repo.Open(ctx, filepath.Join(top, string(l.Path)))
		if err != nil {
			return err
		}
		inner := rewindCheck{Repo: r, Plan: r.Ops.NewPlan()}
		inner.Force = u.Force
		inner.Stop = u.Stop
		at, err := inner.Branch(ctx, string(l.Branch))
		if err != nil {
			return err
		}
		inner.MoveBack(op.Rewind{Branch: string(l.Branch), From: at, To: l.Commit})
		if err := inner.checkAll(ctx, since); err != nil {
			return fmt.Errorf("submodule %q: %w", l.Path, err)
		}
		commits, err := inner.leavingCommits(ctx, inner.Rewinds[0])
		if err != nil {
			return err
		}
		for _, commit := range commits {
			commit.Branch += " in " + string(l.Path)
			u.commits = append(u.commits, commit)
		}
	}
	return nil
}

// plannedRefs returns the moves that are still to be made in a checkout, except those that
// gitWork.prepare finds by itself.
func (s *returning) plannedRefs(ctx context.Context, c *gitWork) (refs []git.RefUpdate) {
	if c.to.Path == "" {
		refs = s.Effect().Refs
		if !s.recovering() {
			return refs
		}
	}
	for _, m := range s.Along {
		if m.In == c.to.Path && !hasRef(wantedRefs(c.to.Checkout), string(m.Name)) {
			refs = append(refs, m.update())
		}
	}
	isOutdated := func(move git.RefUpdate) bool { return git.Store(c.gitDir).CheckRefs(ctx, move) != nil }
	return slices.DeleteFunc(refs, isOutdated)
}

// keepWayBack records and pins what is needed to take back the moves of a checkout's branches. The
// checkpoint that was saved holds only the branch that was checked out.
func (s *returning) keepWayBack(ctx context.Context, saved *checkpoint.Saved, c *gitWork) error {
	for _, ref := range c.refs {
		if ref.Old == ref.New || !strings.HasPrefix(ref.Name, git.Heads) {
			continue
		}
		m := refMove{In: c.to.Path, Name: statefile.Bytes(ref.Name), Old: ref.Old, New: ref.New}
		if m.In != "" && !slices.Contains(s.Moved, m) {
			s.Moved = append(s.Moved, m)
		}
		if ref.Old != "" && (c.now == nil || ref.Old != c.now.Commit) {
			if err := saved.Retain(ctx, s.repo, c.to.Path, c.gitDir, ref.Old); err != nil {
				return err
			}
		}
	}
	return nil
}
