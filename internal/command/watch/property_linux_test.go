package watch

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sapwood/sapwood/internal/command/status"
	"github.com/sapwood/sapwood/internal/compare/overlap"
	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/sys/trace"
	"github.com/sapwood/sapwood/internal/test/gittest"
	"github.com/sapwood/sapwood/internal/test/repotest"
	"github.com/sapwood/sapwood/worktree/api"
)

var (
	askedSteps = flag.Int("asked.steps", 10, "how many rounds of changes TestAskingGivesWhatLookingDoes makes")
	askedSeed  = flag.Uint64("asked.seed", 1, "the seed of those changes")
)

// world is a repository in which a test makes random changes.
type world struct {
	*puppet
	random  *rand.Rand
	tops    []string
	outside string
	writes  int
	log     []string
}

func newWorld(t *testing.T) *world {
	r := repotest.New(t)
	w := &world{random: rand.New(rand.NewPCG(*askedSeed, 0)), outside: gittest.TempDir(t), tops: []string{r.Loc.Main}}
	gittest.Commit(t, r.Loc.Main, files{
		".gitignore": "node_modules/\n*.log\nbuild/\ndata/\n", "linked": "1\n",
		"src/a.go": "package a\n\nfunc Shared() {}\n", "src/deep/b.go": "package b\n",
	})
	gittest.Git(t, r.Loc.Main, "config", "core.excludesFile", w.outside+"/ignore")
	for _, name := range []string{"one", "two"} {
		top := repotest.Worktree(t, r, name)
		gittest.Git(t, top, "branch", "--set-upstream-to=main")
		gittest.Write(t, top, files{"node_modules/p/i.js": "1\n", "build/out": "1\n"})
		w.tops = append(w.tops, top)
	}
	gittest.Check(t, os.Link(w.tops[1]+"/linked", w.outside+"/other-name"))
	w.puppet = newPuppet(t, r)
	return w
}

func (w *world) pick(among ...string) string { return among[w.random.IntN(len(among))] }

func (w *world) path(top string) string {
	return filepath.Join(top, w.pick("a.txt", "b.txt", "new", "src/a.go", "src/a.go", "src/use.go", "src/deep", "src/deep/b.go",
		"fresh/er/file", "x.log", "src/y.log", "data/file", "build/out", "build/new", "node_modules/p/i.js", "src/\xff"))
}

// text is new each time, in its size too.
func (w *world) text() []byte {
	w.writes++
	code := w.pick("package a\n", "package a\n\nfunc Shared() {}\n", "package a\n\nfunc Use() { Shared() }\n")
	return fmt.Appendf(nil, "%s// %s\n", code, strings.Repeat("x", w.writes))
}

// change does one thing. One that does not fit the files, such as a write below a file, fails and
// changes nothing.
func (w *world) change() {
	top := w.pick(w.tops...)
	path := w.path(top)
	write := func(file string, content []byte) {
		_ = os.MkdirAll(filepath.Dir(file), 0o777)
		_ = os.WriteFile(file, content, 0o644)
	}
	git := func(args ...string) { _, _, _ = gittest.Try(top, "git", args...) }
	rules := []byte(w.pick("", "node_modules/\n*.log\nbuild/\ndata/\n", "node_modules/\nbuild/\n", "new\nfresh/\n", "!x.log\nnode_modules/\nbuild/\n"))
	kind := w.pick("write", "write", "write", "write", "write", "write", "remove", "rename", "chmod", "link", "other name", "rules",
		"attributes", "setting", "add", "force", "commit", "reset", "restore")
	w.log = append(w.log, kind+" "+path)
	switch kind {
	case "write":
		write(path, w.text())
	case "remove":
		_ = os.RemoveAll(w.pick(path, top+"/fresh"))
	case "rename":
		_ = os.Rename(path, w.path(w.pick(w.tops...)))
	case "chmod":
		_ = os.Chmod(path, 0o700|os.FileMode(w.random.IntN(0o100)))
	case "link":
		_ = os.Symlink("nowhere", path+"-link")
	case "other name":
		write(w.outside+"/other-name", w.text())
	case "rules":
		write(w.pick(top+"/.gitignore", top+"/src/.gitignore", w.r.Loc.CommonDir+"/info/exclude", w.outside+"/ignore"), rules)
	case "attributes":
		write(w.pick(top+"/.gitattributes", w.r.Loc.CommonDir+"/info/attributes"), []byte(w.pick("", "*.go merge=union\n", "*.go binary\n", "*.txt ident\n")))
	case "setting":
		git("config", "core.fileMode", w.pick("true", "false"))
	case "add":
		git("add", "--all")
	case "force":
		git("add", "--force", path)
	case "commit":
		git("commit", "--all", "--message", "work")
	case "reset":
		git("reset", w.pick("--soft", "--mixed"), w.pick("HEAD~", "main"))
	case "restore":
		git("restore", ".")
	}
}

// disturb does something to the watcher, or lets it work.
func (w *world) disturb() {
	kind := w.pick("catch up", "catch up", "catch up", "catch up", "catch up", "catch up", "nothing", "nothing", "race", "overflow", "stop", "end", "restart")
	w.log = append(w.log, "the watcher: "+kind)
	w.stopped.Store(kind == "stop")
	switch kind {
	case "catch up":
		if w.auto == nil {
			w.restart()
		}
		w.catchUp()
	case "race":
		change := sync.OnceFunc(w.change) // the number of saves depends on timing, and the changes must not
		w.work(change)
		change()
	case "overflow":
		w.overflow()
	case "end":
		w.end()
	case "restart":
		w.restart()
		w.catchUp()
	}
}

// answers returns what list, overlap and an agent's warning say, and how often they ran "git status".
func (w *world) answers() (text string, looks int32) {
	var count atomic.Int32
	ctx := trace.With(w.Context(), func(e trace.Event) {
		if e.Kind == "git" && slices.Contains(e.Words, "status") {
			count.Add(1)
		}
	})
	found, err := json.MarshalIndent(w.ask(ctx), "", " ")
	gittest.Check(w, err)
	return string(found), count.Load()
}

func (w *world) ask(ctx context.Context) []any {
	all, err := w.r.List(ctx)
	gittest.Check(w, err)
	statuses, err := status.Read(ctx, w.r, all)
	gittest.Check(w, err)
	pairs, err := overlap.Run(ctx, w.r, api.OverlapOptions{Breaks: true})
	gittest.Check(w, err)
	collisions, err := overlap.Collisions(ctx, w.r, "src/a.go", "package other\n")
	return []any{statuses, pairs, collisions, fmt.Sprint(err)}
}

// compare returns how many runs of "git status" asking has spared.
func (w *world) compare() (spared int32) {
	var want string
	w.hidden(func() { want, spared = w.answers() })
	got, looks := w.answers()
	if got != want {
		w.Fatalf("after\n%s\nthe answers are\n%s\nand without the watcher\n%s", strings.Join(w.log, "\n"), got, want)
	}
	_, err := checkpoint.SaveWithOthers(w.Context(), w.r, w.checkout(w.tops[0]), checkpoint.ByAgent, "a tool", true)
	gittest.Check(w, err)
	for _, top := range w.tops {
		present, err := checkpoint.Look(w.Context(), w.r, w.checkout(top))
		gittest.Check(w, err)
		if present.Fresh {
			w.Fatalf("after\n%s\nthe save of %q has missed %+v", strings.Join(w.log, "\n"), top, present.Changes)
		}
	}
	return spared - looks
}

func TestAskingGivesWhatLookingDoes(t *testing.T) {
	gittest.Slow(t)
	t.Parallel()
	w := newWorld(t)
	until(t, "asking spares a look", func() bool {
		w.catchUp()
		return w.compare() > 0
	})
	var spared int32
	for range *askedSteps {
		for range 1 + w.random.IntN(3) {
			w.change()
		}
		w.disturb()
		spared += w.compare()
	}
	t.Logf("asking has spared %d runs of git status", spared)
}

func TestOverlapLooksOnlyAtTheFilesThatHaveChanged(t *testing.T) {
	gittest.Slow(t)
	t.Parallel()
	w := newWorld(t)
	top := w.tops[2]
	gittest.Write(t, w.tops[1], files{"src/a.go": "package a\n", "new": "theirs\n"})
	gittest.Write(t, top, files{"src/use.go": "package a\n\nfunc Use() { Shared() }\n"})
	original := gittest.Read(t, top, "src/a.go")
	changes := []struct{ file, content string }{
		{"src/a.go", "package other\n"}, {"new", "ours\n"}, {"src/a.go", original}, {"src/deep/b.go", ""}, {"src/use.go", ""}, {"*", "no pattern\n"},
	}
	for _, c := range changes {
		// A stamp is refused while git's files are new, and a busy machine may keep the watcher from answering.
		until(t, "only "+c.file+" is looked at", func() bool {
			w.catchUp()
			w.answers()
			gittest.Write(t, top, files{c.file: c.content})
			if c.content == "" {
				gittest.Check(t, os.Remove(filepath.Join(top, c.file)))
			}
			var narrowed atomic.Bool
			ctx := trace.With(t.Context(), func(e trace.Event) {
				if slices.Contains(e.Words, ":(literal)"+c.file) {
					narrowed.Store(true)
				}
			})
			_, err := overlap.Run(ctx, w.r, api.OverlapOptions{Breaks: true})
			gittest.Check(t, err)
			w.compare()
			return narrowed.Load()
		})
	}
}
