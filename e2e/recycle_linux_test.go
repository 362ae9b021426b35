package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tidwall/sjson"

	"github.com/sapwood/sapwood/internal/command/remove"
	"github.com/sapwood/sapwood/internal/copy/draft"
	"github.com/sapwood/sapwood/internal/sys/proc"
	"github.com/sapwood/sapwood/internal/test/gittest"
	"github.com/sapwood/sapwood/internal/test/repotest"
)

func TestRecyclingHoldsNothingBackOnAFullDisk(t *testing.T) {
	gittest.Slow(t)
	disk := smallDisk(t)
	repo := bulkyRepo(t, disk)
	left := func() int {
		found, _ := filepath.Glob(filepath.Join(repo, ".git/sapwood/s[pt]a[rg]e*/*"))
		return len(found)
	}
	cycle := func(name string) {
		sapwood(t, repo, "rm", name)
		sapwood(t, repo, "__background", "tidy")
	}
	sapwood(t, repo, "new", "a")
	cycle("a")
	if spareCount(t, repo) != 1 {
		t.Fatal("with room, nothing was recycled")
	}

	// Any command notices.
	undo := leaveFree(t, disk, 1<<20)
	sapwood(t, repo, "list")
	for deadline := time.Now().Add(time.Minute); left() > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the spare stays on a disk that is nearly full")
		}
	}
	undo()

	sapwood(t, repo, "new", "b")
	defer leaveFree(t, disk, 200<<10)()
	if cycle("b"); spareCount(t, repo) != 0 {
		t.Error("a spare was made on a disk that is nearly full")
	}
}

func TestThePoolGivesUpNoMoreThanTheDiskNeeds(t *testing.T) {
	gittest.Slow(t)
	disk := smallDisk(t)
	repo := bulkyRepo(t, disk)
	r := repotest.Open(t, repo) // the library starts no job, so nothing runs beside the test
	names := []string{"a", "b"}
	for _, name := range names {
		repotest.Worktree(t, r, name)
	}
	for _, name := range names {
		_, err := remove.Run(t.Context(), r, name, remove.Options{})
		gittest.Check(t, err)
	}
	spares := func() int {
		gittest.Check(t, remove.Tidy(t.Context(), r))
		count, _, err := draft.Count(t.Context(), r)
		gittest.Check(t, err)
		return count
	}
	repotest.Same(t, "spares, with room", spares(), 2)
	defer leaveFree(t, disk, 200<<10)()
	repotest.Same(t, "spares, when dropping one frees enough", spares(), 1)
}

func TestSparesExpireWithNoWorktreeAndNoCommand(t *testing.T) {
	w := newWatched(t)
	gittest.Git(t, w.repo, "worktree", "remove", w.top)
	gittest.Commit(t, w.repo, files{".gitignore": "node_modules/\n", ".worktreeinclude": "node_modules/\n"})
	gittest.Write(t, w.repo, files{"node_modules/p/i.js": "1\n"})
	for _, name := range []string{"a", "b", "c"} {
		w.run("new", name)
	}
	w.run("rm", "a", "b", "c")
	records := func() []string {
		found, _ := filepath.Glob(filepath.Join(w.repo, ".git/sapwood/spares/*/spare.json"))
		return found
	}
	jobs := func(job string) int { return len(gittest.Background(w.repo + "/.git\x00__background\x00" + job)) }
	w.run("__background", "tidy") // which waits for the one that rm has started
	awaitTrue(t, "three spares, and one job in the watcher's place", func() bool {
		return len(records()) == 3 && jobs("watch") == 0 && jobs("expire") == 1
	})
	users, err := proc.Using(w.repo)
	gittest.Check(t, err)
	expiring := gittest.Background(w.repo + "/.git\x00__background\x00expire")
	for _, user := range users[0] {
		if command, isTheJob := expiring[user.PID]; isTheJob {
			t.Errorf("%q counts as using the checkout", command)
		}
	}

	for _, record := range records() {
		aged, err := sjson.Set(gittest.Read(t, record), "data.recycled", time.Now().Add(-25*time.Hour))
		gittest.Check(t, err)
		replacement := filepath.Join(w.settings, "aged")
		gittest.Check(t, os.WriteFile(replacement, []byte(aged), 0o600))
		gittest.Check(t, os.Rename(replacement, record))
	}
	awaitTrue(t, "one spare, and no job", func() bool { return len(records()) == 1 && jobs("expire") == 0 })
}
