package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/sapwood/sapwood/internal/test/gittest"
)

func init() {
	topics["replay"] = topic{about: "updating one branch of 300 commits among 4,800 files", run: benchReplay}
	topics["plan"] = topic{about: "planning the merge of 200 worktrees of 4,800 files; needs 15 GB", run: benchPlan, onDemand: true}
	topics["merge-all"] = topic{about: "merging and undoing 200 such worktrees against 20; needs 17 GB", run: benchMergeAll, onDemand: true}
}

// benchReplay gives a branch 300 commits, each of which edits one of the tracked files.
func benchReplay(b *bench) {
	const commits = 300
	repo := b.trackedRepo("repo")
	top := gittest.Run(b, repo, b.sapwood, "new", "long", "--path", filepath.Join(b.dir, "long"))
	files := strings.Split(gittest.Git(b, top, "ls-files", "*.go"), "\n")
	for i := range commits {
		file := files[i*len(files)/commits]
		gittest.Write(b, top, map[string]string{file: gittest.Read(b, top, file) + "// edited\n"})
		gittest.Git(b, top, "commit", "--quiet", "--message", "Edit "+file, "--", file)
	}
	turn := 0
	advance := func() {
		turn++
		b.commitNews(repo, turn)
	}
	check := func() {
		if gittest.Git(b, top, "rev-list", "--left-right", "--count", "main...HEAD") != fmt.Sprint("0\t", commits) {
			b.Fatalf("the branch does not stand on main with all of its commits")
		}
	}
	t := b.race("updating a branch of 300 commits", b.rounds,
		contender{name: "git rebase", plain: true, before: advance, run: b.command(top, "git", "rebase", "--quiet", "main"), after: check},
		contender{name: "sapwood update", before: advance, run: b.command(top, b.sapwood, "update"), after: check})
	b.atLeast("update against git rebase", ratio(t[0], t[1]), 2, "x")
}

// finishedWork is a repository whose worktrees each have two commits in a directory of their own.
type finishedWork struct {
	*bench
	repo string
	tops []string
	turn int
}

func (b *bench) finishedWork(count int) *finishedWork {
	w := &finishedWork{bench: b, repo: b.trackedRepo(fmt.Sprint("repo-", count))}
	for i := range count {
		name := fmt.Sprintf("of-%d-%d", count, i)
		top := gittest.Run(b, w.repo, b.sapwood, "new", name, "--path", filepath.Join(b.dir, name))
		for _, file := range []string{"staged", "unstaged"} {
			gittest.Commit(b, top, map[string]string{name + "/" + file: "committed\n"})
		}
		w.tops = append(w.tops, top)
	}
	return w
}

func (w *finishedWork) advance() {
	w.turn++
	w.commitNews(w.repo, w.turn)
}

// mergeAll fails unless every worktree has a result.
func (w *finishedWork) mergeAll(result string, flags ...string) {
	steps := gittest.Run(w, w.repo, w.sapwood, append([]string{"merge", "--all", "--json"}, flags...)...)
	if strings.Count(steps, `"`+result+`"`) != len(w.tops) {
		w.Fatalf("not all are %s:\n%s", result, steps)
	}
}

// mergeAndUndo times a merge of all worktrees, and the undo that prepares the next one.
func (w *finishedWork) mergeAndUndo() (merge, undo time.Duration) {
	w.advance()
	before := gittest.Git(w, w.repo, "for-each-ref", "refs/heads")
	timed := func(run func()) time.Duration {
		flush()
		start := time.Now()
		run()
		return time.Since(start)
	}
	merge = timed(func() { w.mergeAll("merged") })
	undo = timed(w.command(w.repo, w.sapwood, "undo", "--yes"))
	if gittest.Git(w, w.repo, "for-each-ref", "refs/heads") != before {
		w.Fatalf("the undo has not put every branch back")
	}
	return merge, undo
}

func benchPlan(b *bench) {
	many := b.finishedWork(200)
	time.Sleep(time.Second) // git rereads files that are as new as its index

	busy := many.tops[:100]
	edit := func() {
		many.advance()
		b.editTopics(busy)
	}
	loop := func() {
		for _, top := range busy {
			gittest.Git(b, top, "rebase", "--quiet", "--autostash", "main")
		}
	}
	takeBackEdits := func() {
		b.checkUpdated(busy, many.turn)
		for _, top := range busy {
			gittest.Git(b, top, "reset", "--quiet", "--hard")
		}
	}
	t := b.race("planning the merge of 200 worktrees", b.rounds,
		contender{name: "git rebase --autostash in 100, in turn", plain: true, before: edit, run: loop, after: takeBackEdits},
		contender{name: "sapwood merge --all --dry-run", before: many.advance, run: func() { many.mergeAll("would_merge", "--dry-run") }})
	b.atLeast("the plan against the loop", ratio(t[0], t[1]), 2, "x")
}

func benchMergeAll(b *bench) {
	few := b.finishedWork(20)
	many := b.finishedWork(200)
	time.Sleep(time.Second) // git rereads files that are as new as its index

	const maxRounds = 3 // each takes minutes
	rounds := min(b.rounds, maxRounds)
	var merges, undos [2][]time.Duration
	for range rounds {
		for i, w := range []*finishedWork{few, many} {
			merge, undo := w.mergeAndUndo()
			merges[i] = append(merges[i], merge)
			undos[i] = append(undos[i], undo)
		}
	}
	fmt.Printf("merging all worktrees and undoing that, median of %d rounds\n", rounds)
	report := func(what string, times [2][]time.Duration) {
		b.notef("%s: %s for 20, %s for 200", what, brief(median(times[0])), brief(median(times[1])))
		b.atMost(what+" of 200 against 20", ratio(median(times[1]), median(times[0])), 12, "x")
	}
	report("merge --all", merges)
	report("undo", undos)
}
