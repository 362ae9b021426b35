package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/test/gittest"
	"github.com/sapwood/sapwood/internal/test/repotest"
)

func TestAGitThatChangesNothingCallsForNoSave(t *testing.T) {
	r := repotest.New(t)
	top := repotest.Worktree(t, r, "topic")
	checkout, err := r.CheckoutAt(top)
	gittest.Check(t, err)
	callsForSave := func(polled bool, run func()) bool {
		w := newWorktree(r, checkout)
		w.git.entries = w.git.digestEntries()
		w.polled = polled
		w.changed = false
		w.active = time.Time{}
		run()
		w.noteGit()
		repotest.Same(t, "active", w.isActive(), true)
		return w.changed
	}
	lockIndex := func() {
		gittest.Write(t, checkout.GitDir, map[string]string{"index.lock": ""})
		gittest.Check(t, os.Remove(filepath.Join(checkout.GitDir, "index.lock")))
	}
	repotest.Same(t, "an unused lock", callsForSave(false, lockIndex), false)
	repotest.Same(t, "an unused lock, with polling", callsForSave(true, lockIndex), true)
	gittest.Write(t, top, map[string]string{"new": "1"})
	for _, args := range [][]string{{"add", "new"}, {"commit", "--message", "new"}, {"switch", "--detach"}, {"bisect", "start"}} {
		repotest.Same(t, "git "+args[0], callsForSave(false, func() { gittest.Git(t, top, args...) }), true)
	}
}
