package watch

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"os"
	"path/filepath"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/sys/fscopy"
)

// stats holds the stats of some files, by path. A missing file has the zero stat.
type stats map[string]fscopy.Stat

// refresh looks at the files again, and reports whether any has changed.
func (s stats) refresh() (changed bool) {
	for file, old := range s {
		now, _ := fscopy.Lstat(file)
		if now != old {
			s[file] = now
			changed = true
		}
	}
	return changed
}

// gitMarks is what tells that git has changed a worktree's HEAD, index or operation in progress.
type gitMarks struct {
	// dirs are the git directories of the worktree and its submodules. Git changes a file there by
	// renaming a lock file, so the directory changes too.
	dirs    stats
	entries uint64 // what digestEntries gave when the last save began
	branch  string // full name; empty if HEAD is detached
	commit  string
}

// digestEntries stands for the entries of the git directories, apart from lock files and sapwood's own.
func (m *gitMarks) digestEntries() (digest uint64) {
	for dir := range m.dirs {
		entries, _ := os.ReadDir(dir) // a directory that has gone has none
		for _, entry := range entries {
			if entry.Name() == "sapwood" || filepath.Ext(entry.Name()) == ".lock" {
				continue
			}
			file := filepath.Join(dir, entry.Name())
			st, _ := fscopy.Lstat(file)
			digest += maphash.String(seed, fmt.Sprint(file, st))
		}
	}
	return digest
}

// follow takes the marks from a save. A new git directory counts as changed at the next refresh.
func (m *gitMarks) follow(gitDir string, saved *checkpoint.Saved) {
	dirs := stats{}
	for _, snapshot := range saved.Snapshots {
		dir := filepath.Join(gitDir, string(snapshot.GitDir))
		dirs[dir] = m.dirs[dir]
	}
	m.dirs = dirs
	m.commit = saved.Commit()
	m.branch = ""
	if branch := string(saved.Checkouts[0].Branch); branch != "" {
		m.branch = git.Heads + branch
	}
}

// sharedRefs is what tells that a worktree's branch or the stash has changed.
type sharedRefs struct {
	files    stats // that hold them
	stashLog stats // dropping an older entry changes nothing else
	stash    string
}

func newSharedRefs(commonDir string) sharedRefs {
	return sharedRefs{stashLog: stats{filepath.Join(commonDir, "logs", git.StashRef): {}}}
}

// lookAtRefs notices a branch that has moved under its worktree, and a change to the stash.
func (w *watcher) lookAtRefs(ctx context.Context) {
	names := []string{git.StashRef}
	for _, t := range w.worktrees {
		if t.git.branch != "" {
			names = append(names, t.git.branch)
		}
	}
	files := stats{}
	for _, name := range append([]string{"packed-refs", "reftable/tables.list"}, names...) {
		files[filepath.Join(w.repo.Loc.CommonDir, name)] = fscopy.Stat{}
	}
	files.refresh()
	stashChanged := w.refs.stashLog.refresh()
	if !stashChanged && maps.Equal(files, w.refs.files) {
		return
	}
	w.refs.files = files
	refs, err := w.repo.Git.Refs(ctx, names...)
	if err != nil { // the next save reports what is amiss
		return
	}
	commits := map[string]string{}
	for _, ref := range refs {
		commits[ref.Name] = ref.Commit
	}
	stashChanged = stashChanged || commits[git.StashRef] != w.refs.stash
	w.refs.stash = commits[git.StashRef]
	for _, t := range w.worktrees {
		moved := t.git.branch != "" && commits[t.git.branch] != t.git.commit
		if moved || stashChanged {
			t.change()
		}
	}
}
