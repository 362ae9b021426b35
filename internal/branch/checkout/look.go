package checkout

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/outcome/finding"
	"github.com/sapwood/sapwood/internal/outcome/refusal"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/audit"
	"github.com/sapwood/sapwood/internal/sys/pathid"
	"github.com/sapwood/sapwood/internal/sys/statefile"
)

// lastLook is what a move found when it last looked at its checkout. None of this is stored.
type lastLook struct {
	changes []git.TreeChange // of the files; nil until Move.Changes has compared the trees
	work    *git.WorkMove    // nil unless uncommitted work changes too
	trails  []*trail         // the files that need more care than git takes
	marks   sparseMarks
	usual   usualPerms // known only if the move carries or changes uncommitted work
	clear   bool       // the index is up to date with the changing files

	indexTime time.Time // of the index's file, from just before the way was found clear
}

// look returns the checkout that will move, with its uncommitted work. The checkout is zero if no
// worktree has the ref. look fails if anything stands in the way.
func (m *Move) look(ctx context.Context) (c gitdir.Checkout, work audit.Findings, err error) {
	c, err = m.holder(ctx)
	if err == nil && c.Top != "" {
		work, err = m.lookAt(ctx, c)
	}
	if refusal.Is(err) { // a refusal means nothing if the ref has moved to another commit meanwhile
		if moved := m.refs().CheckRefs(ctx, m.ref()); moved != nil {
			err = moved
		}
	}
	return c, work, cmp.Or(err, ctx.Err())
}

func (m *Move) lookAt(ctx context.Context, c gitdir.Checkout) (audit.Findings, error) {
	m.clear = m.isClear(ctx, c)
	if m.clear {
		return audit.Findings{}, m.followFiles(ctx, c.Top, false)
	}
	found := audit.Uncommitted(ctx, c)
	if err := checkResolved(c.Top, found); err != nil {
		return found, err
	}
	return found, m.findWay(ctx, c, found)
}

// isClear reports whether the way is plainly clear, as it mostly is. That spares two looks
// at every file of the checkout: one for its uncommitted work, and git's refresh of the index.
func (m *Move) isClear(ctx context.Context, c gitdir.Checkout) bool {
	if m.shift != nil || m.work != nil || hasPatterns(c) {
		return false
	}
	changes, err := m.Changes(ctx)
	if err != nil {
		return false
	}
	index, err := os.Stat(filepath.Join(c.GitDir, "index"))
	if err != nil {
		return false
	}
	m.indexTime = index.ModTime()
	return !m.mayRenameDirectory(ctx) && audit.Untouched(c, changes) && m.checkWay(c.Top, nil) == nil
}

// checkResolved refuses a checkout with conflicts, as "git stash pop" leaves them: git
// changes no file there. Conflicts in a submodule do not matter.
func checkResolved(top string, work audit.Findings) error {
	var paths []string
	for _, f := range work.Work {
		nested := func(inner string) bool { return pathid.Inside(inner, filepath.Dir(filepath.Join(top, f.Path))) }
		if f.Kind == finding.Conflicted && !slices.ContainsFunc(work.Nested, nested) {
			paths = append(paths, f.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return refusal.New(refusal.OperationInProgress, top, "files in %q have conflicts; resolve those first", top).Listing(paths)
}

// Survey returns the top of the worktree that has the ref, or "", with its uncommitted work.
func (m *Move) Survey(ctx context.Context) (top string, work []finding.Finding, err error) {
	c, err := m.holder(ctx)
	if err != nil {
		return "", nil, err
	}
	if c.Top == "" {
		return "", nil, nil
	}
	found := audit.Uncommitted(ctx, c)
	return c.Top, found.Work, checkResolved(c.Top, found)
}

func (m *Move) checkWay(top string, work []finding.Finding) error {
	return CheckWay(top, m.changes, work)
}

// CheckWay refuses changes that would overwrite a file at top, given its uncommitted work.
func CheckWay(top string, changes []git.TreeChange, work []finding.Finding) error {
	if blocked := obstacles(top, changes, work); len(blocked) > 0 {
		return refusal.New(refusal.WouldOverwrite, top, "that would overwrite files in %q", top).Listing(blocked)
	}
	ofWholeCheckout := slices.DeleteFunc(slices.Clone(work), func(f finding.Finding) bool { return f.Path != "." })
	if err := finding.Failure(ofWholeCheckout); err != nil {
		return fmt.Errorf("look for uncommitted work in %q: %w", top, err)
	}
	return nil
}

// holder returns the checkout that has the ref, which is zero if no worktree has the ref. holder
// refuses if the ref is not free to move.
func (m *Move) holder(ctx context.Context) (c gitdir.Checkout, err error) {
	branch := string(m.Branch)
	wanted := string(m.Top)
	gitDirs := []string{m.refs().GitDir}
	if branch != "" {
		gitDirs, err = m.Repo.Holders(ctx, branch)
		if err != nil {
			return c, err
		}
	}
	for _, gitDir := range gitDirs {
		top := m.Repo.TopOf(gitDir)
		found := gitdir.Checkout{Top: top, GitDir: gitDir, Commit: m.From}
		if err := repo.CheckNoOperation(ctx, found, cmp.Or(branch, "HEAD")); err != nil {
			return c, err
		}
		switch {
		case c.Top != "":
			return c, refusal.New(refusal.BranchCheckedOut, top, "%q is checked out in both %q and %q", branch, c.Top, top)
		case !gitdir.LinksTo(top, gitDir):
			return c, refusal.New(refusal.WorktreeMissing, top, "%q is checked out in %q, which is missing", branch, cmp.Or(top, gitDir))
		}
		c = found
	}
	if wanted != "" && !pathid.Same(wanted, c.Top) {
		return c, fmt.Errorf("in %q, %w", wanted, git.ErrSwitched)
	}
	return c, nil
}

// noteIndex records what git will forget, or a repair must know, of the paths that differ.
func (m *Move) noteIndex(work audit.Findings) {
	differs := map[string]bool{}
	m.Absent = nil
	for _, c := range m.changes {
		differs[c.Path] = true
		if c.Old.Mode != "" && !isThere(string(m.Top), c) {
			m.Absent = append(m.Absent, statefile.Bytes(c.Path))
		}
	}
	note := func(list []statefile.Bytes, flagged []string) []statefile.Bytes {
		for _, rel := range flagged {
			if differs[rel] {
				list = append(list, statefile.Bytes(rel))
			}
		}
		return list
	}
	m.Assumed = note(m.Assumed, work.Assumed)
	m.Skipped = note(m.Skipped, work.Skipped)
}

// keepFlags sets an index flag again on the paths that had the flag. present reports whether the index
// has a changed path by now.
func (m *Move) keepFlags(ctx context.Context, g git.Git, flag string, paths []statefile.Bytes, present func(git.TreeChange) bool) {
	wanted := setOf(paths)
	var flagged []string
	for _, c := range m.changes {
		if wanted[c.Path] && present(c) {
			flagged = append(flagged, c.Path)
		}
	}
	_ = g.WithoutHooks().Files().SetIndexFlag(ctx, flag, flagged) // the move stands all the same
}

func setOf(paths []statefile.Bytes) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, rel := range paths {
		set[string(rel)] = true
	}
	return set
}

// Checkpoint saves the worktree that has the ref, if any does.
func (m *Move) Checkpoint(ctx context.Context) error {
	top := m.HolderTop(ctx)
	if top == "" {
		return nil
	}
	return checkpoint.Before(ctx, m.Repo, top)
}

// HolderTop returns the top of the worktree that has the ref. It returns "" if none has it, or if the
// ref is not free to move, which Apply will report.
func (m *Move) HolderTop(ctx context.Context) string {
	c, err := m.holder(ctx)
	if err != nil {
		return ""
	}
	return c.Top
}
