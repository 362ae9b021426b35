package overlap

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/sys/pathid"
)

// reading says how worktrees are read.
type reading struct {
	whole      bool            // with the content of huge untracked files too
	tracked    bool            // without untracked files
	asItStands bool            // even in mid-rebase
	pathspecs  []string        // of the uncommitted files that count; empty for all
	file       string          // if not empty, the one path that counts
	clean      map[string]bool // the tops of those that need no reading
}

// lastFew is how many sides snapshot does not wait for before it commits the others. With a watcher,
// the last are those that have changed, and need a "git status".
const lastFew = 2

// snapshot gives each side its commit.
func (c *Comparison) snapshot(ctx context.Context, sides []*Side, how reading) error {
	drafts := make([]*git.Draft, len(sides))
	var committing errgroup.Group
	var ready []*git.Draft
	commitReady := func() {
		for part := range shares(ready) {
			committing.Go(func() error { return c.box.Commit(ctx, part) })
		}
		ready = nil
	}
	var withStandIns []*git.Draft
	finished := c.draftAll(ctx, sides, how, drafts)
	for left := len(sides); left > 0; left-- {
		if left == lastFew && len(ready) >= leastShare {
			commitReady()
		}
		i := <-finished
		switch {
		case drafts[i] == nil:
		case len(sides[i].standIns) > 0:
			withStandIns = append(withStandIns, drafts[i])
		default:
			ready = append(ready, drafts[i])
		}
	}
	tellStandInsApart(sides, drafts)
	ready = append(ready, withStandIns...)
	commitReady()
	together := committing.Wait()
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, side := range sides {
		if d := drafts[i]; d != nil && together != nil { // find out whose fault it was
			side.Err = c.box.Commit(ctx, drafts[i:i+1])
		}
		if drafts[i] != nil && side.Err == nil {
			side.commit = drafts[i].ID
			c.draftParents[side.commit] = drafts[i].Parents
		} else if side.compared() {
			side.commit = cmp.Or(side.commit, side.head)
		}
	}
	return ctx.Err()
}

// draftAll fills in drafts, which has an entry for each side. It returns at once, and sends the index
// of each side when that is done.
func (c *Comparison) draftAll(ctx context.Context, sides []*Side, how reading, drafts []*git.Draft) <-chan int {
	finished := make(chan int, len(sides))
	next := make(chan int, len(sides))
	for i := range sides {
		next <- i
	}
	close(next)
	for range 2 * runtime.GOMAXPROCS(0) {
		go func() {
			for i := range next {
				if side := sides[i]; side.Top != "" && !how.clean[side.Top] && ctx.Err() == nil {
					drafts[i] = side.draftPatiently(ctx, c, how)
				}
				finished <- i
			}
		}()
	}
	return finished
}

// draftPatiently is draft for a worktree that someone is writing in. Git gives
// up on a file that shrinks or vanishes while it is read.
func (s *Side) draftPatiently(ctx context.Context, c *Comparison, how reading) (d *git.Draft) {
	const attempts = 8
	for range attempts {
		d, s.Err = s.draft(ctx, c, how)
		if git.ExitCode(s.Err) == 0 {
			break
		}
	}
	if !pathid.Exists(s.Top) {
		s.Gone = true
		s.Err = nil
	}
	if s.Gone || s.Err != nil {
		return nil
	}
	return d
}

// draft returns the commit that would hold the worktree's uncommitted work, or
// nil if there is none.
func (s *Side) draft(ctx context.Context, c *Comparison, how reading) (*git.Draft, error) {
	// Name the git directory. If it is missing, git itself would use an enclosing repository's.
	gitDir, err := gitdir.Of(s.Top)
	linked := err == nil && gitdir.Valid(gitDir)
	if !linked {
		return nil, fmt.Errorf("the link from %q to its repository is broken", s.Top)
	}
	if s.head != "" && !pathid.Exists(filepath.Join(gitDir, "index")) {
		return nil, nil // not checked out, rather than all deleted
	}
	if head, stash := gitdir.BeforeRebase(gitDir); head != "" && !how.asItStands {
		// A stash's first parent is that commit, and its tree has the uncommitted work.
		s.head = head
		s.commit = stash
		s.Rebasing = true
		return nil, nil
	}
	view := c.recall(ctx, gitdir.Checkout{Top: s.Top, GitDir: gitDir})
	defer view.remember()
	uncommitted, err := view.pending(ctx, how)
	if err != nil {
		return nil, err
	}
	s.head = uncommitted.Head
	s.nested = uncommitted.Nested
	s.restaged = uncommitted.Restaged
	pending := slices.DeleteFunc(uncommitted.Files, func(f git.PendingFile) bool { return f.Untracked && how.tracked })
	merging, _ := os.ReadFile(filepath.Join(gitDir, "MERGE_HEAD")) // there only during a merge
	if len(pending) == 0 && len(merging) == 0 {
		return nil, nil
	}
	d := &git.Draft{Parents: strings.Fields(s.head + " " + string(merging))}
	err = record(ctx, view, s.Top, pending, d, how.whole)
	s.standIns = standInPaths(d)
	return d, err
}
