package undo

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/outcome/refusal"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/op"
	"github.com/sapwood/sapwood/worktree/api"
)

// rewindCheck judges the moves of a plan that take commits off a branch.
type rewindCheck struct {
	*repo.Repo
	*op.Plan
}

// checkAll is check for each move of the plan.
func (rc rewindCheck) checkAll(ctx context.Context, since time.Time) error {
	leaving := make([]git.CommitSet, len(rc.Rewinds))
	all := git.CommitSet{}
	for i, back := range rc.Rewinds {
		if back.From == "" {
			continue
		}
		commits, err := rc.Git.Offline().History().CommitsBeyond(ctx, back.From, back.To)
		if err != nil {
			return err
		}
		leaving[i] = commits
		maps.Copy(all, commits)
	}
	// Usually no other ref has any of the commits, and one question shows that for all moves.
	if roots := oldest(all); len(rc.Rewinds) > 1 && len(roots) <= maxRoots {
		refs, err := rc.othersContaining(ctx, roots)
		if err != nil {
			return err
		}
		if len(refs) == 0 {
			return nil
		}
	}
	for i, back := range rc.Rewinds {
		if err := rc.check(ctx, back, leaving[i], since); err != nil {
			return err
		}
	}
	return nil
}

// maxRoots is the most commits that one question names, so that they fit on a command line.
const maxRoots = 300

// othersContaining returns the remote branches, and the local ones that the plan leaves alone, that
// have any of some commits.
func (rc rewindCheck) othersContaining(ctx context.Context, commits []string) ([]git.Ref, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	refs, err := rc.Git.History().RefsContaining(ctx, commits, "refs/")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(refs, func(ref git.Ref) bool {
		name, local := strings.CutPrefix(ref.Name, git.Heads)
		if !local {
			return !strings.HasPrefix(ref.Name, git.Remotes)
		}
		_, planned := rc.Plan.Branches[name]
		return planned
	}), nil
}

// check refuses to take commits off a branch that were pushed, or that others have built
// on since a time. Commits that the branch only got from elsewhere, as by a rebase onto its base
// or a pull, do not count: they stay where they came from.
func (rc rewindCheck) check(ctx context.Context, back op.Rewind, leaving git.CommitSet, since time.Time) error {
	refs, err := rc.othersContaining(ctx, oldest(leaving))
	if err != nil {
		return err
	}
	if len(refs) == 0 {
		return nil
	}
	var names []string
	for _, ref := range refs {
		names = append(names, ref.Name)
	}
	moves, err := rc.Git.History().RefMoves(ctx, names)
	if err != nil {
		return err
	}
	own, err := rc.ownCommits(ctx, back, refs, moves, leaving)
	if err != nil {
		return err
	}
	// The advice is for all of the branch's moves in the plan.
	whole := back
	for _, other := range slices.Backward(rc.Rewinds) {
		if other.Branch == back.Branch {
			whole.From = other.From
		}
	}
	for _, other := range rc.Rewinds {
		if other.Branch == back.Branch {
			whole.To = other.To
		}
	}
	for _, ref := range refs {
		name, local := strings.CutPrefix(ref.Name, git.Heads)
		if !local {
			continue
		}
		built, err := rc.buildsOn(ctx, back, ref, own, moves[ref.Name], since)
		if err != nil {
			return err
		}
		if built {
			return rc.BuiltOn(ctx, whole, fmt.Sprintf("%s has built on commits of %s since", name, back.Branch))
		}
	}
	if rc.Force {
		return nil
	}
	for _, ref := range refs {
		name, remote := strings.CutPrefix(ref.Name, git.Remotes)
		if !remote || rc.pushedByCommand(name, ref, moves[ref.Name]) {
			continue
		}
		pushed, err := rc.pushedTo(ctx, back, ref, leaving, own, moves[ref.Name])
		if err != nil {
			return err
		}
		if pushed {
			return refusal.New(refusal.Pushed, "", "that would take commits off %s that were pushed to %s; %s", back.Branch, name, rc.RevertAdvice(ctx, whole))
		}
	}
	return nil
}

// pushedByCommand reports whether the last push to a remote's branch was that of the command which is
// taken back. The undo then says that the push stands, and does not refuse.
func (rc rewindCheck) pushedByCommand(name string, ref git.Ref, moves []git.RefMove) bool {
	last := ref.Commit
	if i := slices.IndexFunc(moves, isPush); i >= 0 {
		last = moves[i].Commit
	}
	return slices.ContainsFunc(rc.Pushed, func(pushed git.RefUpdate) bool { return pushed.Name == name && pushed.New == last })
}

// oldest returns those of some commits that have no parent among them.
func oldest(commits git.CommitSet) (roots []string) {
	for commit, parents := range commits {
		if !slices.ContainsFunc(parents, commits.Has) {
			roots = append(roots, commit)
		}
	}
	return roots
}

// ownCommits returns those of the leaving commits that were made on the branch, or landed in it.
func (rc rewindCheck) ownCommits(ctx context.Context, back op.Rewind, refs []git.Ref, moves map[string][]git.RefMove, leaving git.CommitSet) (git.CommitSet, error) {
	if back.Landing {
		return leaving, nil
	}
	base, _, err := rc.DefaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	elsewhere := []string{back.To}
	for _, ref := range refs {
		if ref.Name == git.Heads+base {
			elsewhere = append(elsewhere, ref.Commit)
		}
		for _, move := range moves[ref.Name] {
			if leaving.Has(move.Commit) && !gotFromHere(ref, move) {
				elsewhere = append(elsewhere, move.Commit)
			}
		}
	}
	return rc.Git.Offline().History().CommitsBeyond(ctx, back.From, elsewhere...)
}

// gotFromHere reports whether a ref may have got a commit from another local branch.
func gotFromHere(ref git.Ref, move git.RefMove) bool {
	if strings.HasPrefix(ref.Name, git.Remotes) {
		return isPush(move)
	}
	return strings.HasPrefix(move.Reason, "branch:") || move.IsReset() || strings.HasSuffix(move.Reason, "Fast-forward")
}

func isPush(move git.RefMove) bool { return move.Reason == "update by push" }

// reaches reports whether any of some commits is in the history of tip.
func (rc rewindCheck) reaches(ctx context.Context, tip string, commits git.CommitSet, back op.Rewind) (bool, error) {
	if len(commits) == 0 {
		return false, nil
	}
	has, err := rc.Git.Offline().History().CommitsBeyond(ctx, tip, back.To)
	return slices.ContainsFunc(slices.Collect(maps.Keys(commits)), has.Has), err
}

// buildsOn reports whether another branch has moved since a time, and has commits of its own on
// top of the given commits. If the given commits were landed, any branch counts. Otherwise only a
// branch counts that is checked out in a worktree which the plan does not change.
func (rc rewindCheck) buildsOn(ctx context.Context, back op.Rewind, ref git.Ref, commits git.CommitSet, moves []git.RefMove, since time.Time) (bool, error) {
	reflog, err := os.Stat(filepath.Join(rc.Loc.CommonDir, "logs", ref.Name))
	if err == nil && reflog.ModTime().Before(since.Add(-clockLag)) {
		return false, nil
	}
	if back.Landing { // the branch that the commits came from may go on
		if slices.ContainsFunc(moves, func(m git.RefMove) bool { return m.Commit == back.From && strings.HasPrefix(m.Reason, "commit") }) {
			return false, nil
		}
	} else {
		holders, err := rc.Holders(ctx, strings.TrimPrefix(ref.Name, git.Heads))
		if err != nil {
			return false, err
		}
		isOutsidePlan := func(gitDir string) bool { return !rc.Changes(rc.TopOf(gitDir)) }
		if !slices.ContainsFunc(holders, isOutsidePlan) {
			return false, nil
		}
	}
	behind, err := rc.Git.History().IsAncestor(ctx, ref.Commit, back.From)
	if err != nil {
		return false, err
	}
	if behind {
		return false, nil
	}
	return rc.reaches(ctx, ref.Commit, commits, back)
}

// pushedTo reports whether commits that leave a branch were pushed to the remote branch ref.
func (rc rewindCheck) pushedTo(ctx context.Context, back op.Rewind, ref git.Ref, leaving, own git.CommitSet, moves []git.RefMove) (bool, error) {
	remotes, err := rc.Git.Configuration().RemoteNames(ctx)
	if err != nil {
		return false, err
	}
	tip := ""
	if i := slices.IndexFunc(moves, isPush); i >= 0 {
		tip = moves[i].Commit
	}
	_, name := git.SplitRemote(remotes, strings.TrimPrefix(ref.Name, git.Remotes))
	if name == back.Branch {
		if back.Landing || len(moves) == 0 { // the commits may have been pushed from elsewhere, and then fetched
			tip = ref.Commit
		}
		own = leaving
	} else {
		local, err := rc.Branch(ctx, name)
		if err != nil {
			return false, err
		}
		if local != "" { // the remote branch belongs to that local branch, which keeps the commits
			return false, nil
		}
	}
	if tip == "" {
		return false, nil
	}
	return rc.reaches(ctx, tip, own, back)
}

// Commit is a commit that an undo takes off a branch.
type Commit = api.UndoneCommit

// maxNamedCommits is the number of commits that an undo names for each move of a branch.
const maxNamedCommits = 100

// leavingCommits returns the commits that a move takes off its branch, the newest first.
func (rc rewindCheck) leavingCommits(ctx context.Context, back op.Rewind) (commits []Commit, err error) {
	if back.From == "" {
		return nil, nil
	}
	staying := []string{back.To}
	if back.To == "" { // a deleted branch does not lose the history that it shares with the default branch
		base, _, _ := rc.DefaultBranch(ctx)
		if base != "" && base != back.Branch {
			staying = append(staying, git.Heads+base)
		}
	}
	headlines, err := rc.Git.Offline().History().Headlines(ctx, maxNamedCommits, back.From, staying...)
	for _, h := range headlines {
		commits = append(commits, Commit{Branch: back.Branch, ID: h.ID, Subject: h.Subject})
	}
	return commits, err
}
