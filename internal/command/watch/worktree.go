package watch

import (
	"os"
	"path/filepath"
	"time"

	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/sys/dirwatch"
)

const (
	quiet     = 200 * time.Millisecond // after an event, in case more follow
	longest   = time.Second            // that a change waits, however many events follow
	rest      = time.Second            // between two saves of a worktree
	gitsTurn  = 2 * time.Second        // that a git may keep the index locked before it is taken to be waiting
	checkout  = 30 * time.Second       // the same, while it keeps changing files
	grace     = 400 * time.Millisecond // before the first save; a script may delete at once what it has made
	activeFor = 15 * time.Minute       // after the last sign of work in a worktree
)

// worktree is what the watcher knows of one worktree. It decides when that worktree is saved.
type worktree struct {
	gitdir.Checkout
	outline *outline // nil until it has been saved
	polled  bool     // no events come for it
	saving  bool
	problem string // why the last save failed

	journal  journal
	coverage coverage

	git        gitMarks
	active     time.Time // of the last sign of work
	logWritten time.Time // as the watcher's last save left the log

	changed    bool            // it is known to need a save
	suspects   map[string]bool // directories that may differ from the outline
	firstWrite time.Time       // of the first event since the last save that may have brought new work
	lastEvent  time.Time
	notBefore  time.Time // the earliest time for a save
	again      time.Time // when to save once more, as a file was too new for its stat to be trusted; or zero
}

// newWorktree returns a worktree that is due for its first save.
func newWorktree(r *repo.Repo, w gitdir.Checkout) *worktree {
	t := &worktree{Checkout: w, journal: newJournal(), suspects: map[string]bool{}, git: gitMarks{dirs: stats{w.GitDir: {}}}}
	t.git.dirs.refresh()
	t.active = checkpoint.Written(r, w)
	if head, err := os.Stat(filepath.Join(w.GitDir, "HEAD")); err == nil {
		t.active = later(t.active, head.ModTime())
	}
	t.change()
	t.notBefore = time.Now().Add(grace)
	return t
}

// change notes that the worktree is to be saved as soon as it may be.
func (t *worktree) change() {
	t.changed = true
	t.firstWrite = time.Now().Add(-longest)
}

// work notes a change which also shows that somebody is at work in the worktree.
func (t *worktree) work() {
	t.change()
	t.active = time.Now()
}

// noteGit notes that a git has run in the worktree, which is a sign of work. Prompts and editors run
// "git status" all day, which locks the index and mostly leaves it as it is. That calls for no save if
// events tell of the files.
func (t *worktree) noteGit() {
	t.active = time.Now()
	if t.polled || t.git.digestEntries() != t.git.entries {
		t.change()
	}
}

// suspect notes that a directory may have been written to.
func (t *worktree) suspect(dir string, now time.Time) {
	t.suspects[dir] = true
	if t.firstWrite.IsZero() {
		t.firstWrite = now
	}
}

func (t *worktree) notice(e dirwatch.Event[*worktree], now time.Time) {
	t.lastEvent = now
	t.enter(e)
	switch e.Op {
	case dirwatch.Lost: // another directory in its place needs a watch, even if it looks the same
		t.changed = true
	case dirwatch.Removed:
		t.suspects[e.Dir] = true
	default:
		t.suspect(e.Dir, now)
	}
}

// due returns when to look at the worktree next, or false if there is no cause to.
func (t *worktree) due() (time.Time, bool) {
	if t.saving || !t.changed && len(t.suspects) == 0 {
		return time.Time{}, false
	}
	// Deletions bring nothing to save, and a save must not write into a repository that is being
	// deleted. So they get all the time that they take.
	at := t.lastEvent.Add(longest)
	if !t.firstWrite.IsZero() {
		at = earlier(t.lastEvent.Add(quiet), t.firstWrite.Add(longest))
	}
	return later(at, t.notBefore), true
}

// confirm reports whether the worktree needs a save, and forgets its events if it does not.
func (t *worktree) confirm() bool {
	for dir := range t.suspects {
		if t.changed {
			break
		}
		if t.outline.differsAt(dir) {
			t.work()
		}
	}
	clear(t.suspects)
	if !t.changed {
		t.firstWrite = time.Time{}
		t.coverage.cleared = t.coverage.doubts
	}
	return t.changed
}

// gitIsAtWork reports whether git seems to be halfway through changing the worktree. A save would
// slow it down, and store each file that the index does not name yet. But git also keeps the index
// locked while an editor or a hook runs, and a killed git does for good.
func (t *worktree) gitIsAtWork() bool {
	info, err := os.Lstat(filepath.Join(t.GitDir, "index.lock"))
	if err != nil {
		return false
	}
	age := time.Since(info.ModTime()).Abs()
	if age < gitsTurn {
		return true
	}
	// Git changes a file by deleting it and making it again, which shows in its directory.
	return age < checkout && t.outline != nil && t.outline.namesChangedSince(time.Now().Add(-time.Second))
}

// comesBefore orders two worktrees that are both due. Work comes before the first save of an idle
// worktree. Otherwise the one that has waited longer goes first.
func (t *worktree) comesBefore(other *worktree) bool {
	if t.isActive() != other.isActive() {
		return t.isActive()
	}
	if t.outline == nil || other.outline == nil {
		return t.active.After(other.active)
	}
	return t.notBefore.Before(other.notBefore)
}

// isWorthAnotherSave reports whether the time has come for what the last save has left to a later one.
func (t *worktree) isWorthAnotherSave() bool {
	rereadIsDue := !t.again.IsZero() && time.Now().After(t.again)
	return rereadIsDue || checkpoint.IsWorthSaving(t.outline.postponed)
}

// isSettled reports whether the worktree has an outline, and no known change since.
func (t *worktree) isSettled() bool { return t.outline != nil && !t.saving && !t.changed }

func (t *worktree) isActive() bool { return time.Since(t.active) < activeFor }

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
