package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/sapwood/sapwood/internal/test/gittest"
)

func init() {
	topics["update"] = topic{about: "updating 10 worktrees of 4,800 files", run: benchUpdate}
}

// benchUpdate gives each worktree two commits, and a staged and an unstaged edit. In each turn main
// gains a commit. Neither contender looks into ignored directories, so the worktrees have none.
func benchUpdate(b *bench) {
	repo := b.trackedRepo("repo")
	tops := b.topicWorktrees(repo)
	turn := 0
	work := func() {
		turn++
		b.commitNews(repo, turn)
		b.editTopics(tops)
	}
	check := func() { b.checkUpdated(tops, turn) }
	loop := func() {
		for _, top := range tops {
			gittest.Git(b, top, "rebase", "--quiet", "--autostash", "main")
		}
	}
	time.Sleep(time.Second) // git rereads files that are as new as its index

	t := b.race("updating 10 worktrees", b.rounds,
		contender{name: "git rebase --autostash in each, in turn", plain: true, before: work, run: loop, after: check},
		contender{name: "sapwood update --all", before: work, run: b.command(repo, b.sapwood, "update", "--all"), after: check})
	b.atLeast("update against the loop", ratio(t[0], t[1]), 3, "x")

	// With default settings the watcher has saved the edits, and looks at each worktree that has moved.
	watcher := b.startWatcher(repo, ways[0])
	workAndRest := func() {
		work()
		watcher.awaitRest()
	}
	b.race("the same, with the watcher running", b.rounds,
		contender{name: "git rebase --autostash in each, in turn", plain: true, before: workAndRest, run: loop, after: check},
		contender{name: "sapwood update --all", before: workAndRest, run: b.command(repo, b.sapwood, "update", "--all"), after: check})
}

// topicWorktrees makes ten worktrees, each with two commits in a directory of its own.
func (b *bench) topicWorktrees(repo string) []string {
	tops := make([]string, 10)
	for i := range tops {
		name := fmt.Sprint("topic-", i)
		tops[i] = gittest.Run(b, repo, b.sapwood, "new", name, "--path", filepath.Join(b.dir, name))
		for _, file := range []string{"staged", "unstaged"} {
			gittest.Commit(b, tops[i], map[string]string{name + "/" + file: "committed\n"})
		}
	}
	return tops
}

// editTopics gives each of those worktrees a staged and an unstaged edit.
func (b *bench) editTopics(tops []string) {
	for _, top := range tops {
		name := filepath.Base(top)
		gittest.Write(b, top, map[string]string{name + "/staged": "edited\n", name + "/unstaged": "edited\n"})
		gittest.Git(b, top, "add", name+"/staged")
	}
}

// commitNews commits what the base gains in a turn.
func (b *bench) commitNews(repo string, turn int) {
	gittest.Commit(b, repo, map[string]string{"go/news.txt": fmt.Sprintln(turn), "link/news.txt": fmt.Sprintln(turn)})
}

// checkUpdated fails unless each worktree has the news of a turn, and still has its two edits.
func (b *bench) checkUpdated(tops []string, turn int) {
	for _, top := range tops {
		hasNews := gittest.Read(b, top, "go/news.txt") == fmt.Sprintln(turn)
		hasEdits := len(strings.Fields(gittest.Git(b, top, "status", "--porcelain"))) == 4
		if !hasNews || !hasEdits {
			b.Fatalf("%s is not up to date, with its edits", top)
		}
	}
}
