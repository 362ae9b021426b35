package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sapwood/sapwood/internal/test/gittest"
)

// countGits returns a function that says how often a git command has been started from now on.
func countGits(t *testing.T) func(command string) int {
	log := filepath.Join(gittest.TempDir(t), "started")
	t.Setenv("GIT_TRACE", log)
	return func(command string) int { return strings.Count(gittest.Read(t, log), "git "+command) }
}

func TestABatchSeesWhatOthersChange(t *testing.T) {
	repo := gittest.Repo(t, map[string]string{"a": "a"})
	g, first := Store(filepath.Join(repo, ".git")), gittest.Git(t, repo, "rev-parse", "HEAD")
	started := countGits(t)
	ctx, end := Batch(t.Context())
	defer end()
	for i, then := range [][]string{{"status"}, {"pack-refs", "--all"}, {"gc", "--quiet", "--prune=now"}, {"switch", "--detach"}} {
		gittest.Commit(t, repo, map[string]string{"a": then[0]})
		gittest.Git(t, repo, then...)
		head, err := g.Resolve(ctx, "HEAD")
		gittest.Check(t, err)
		ahead, err := g.History().Ahead(ctx, head, first)
		gittest.Check(t, err)
		if want := gittest.Git(t, repo, "log", "-1", "--format=%H"); head != want || ahead != i+1 {
			t.Errorf("after %q HEAD is %s, %d ahead; want %s, %d", then, head, ahead, want, i+1)
		}
	}
	if n := started("cat-file") + started("rev-parse"); n != 1 {
		t.Errorf("%d gits answered, want 1", n)
	}
}

func TestABatchGoesOnAfterAFailure(t *testing.T) {
	repo := gittest.Repo(t, map[string]string{"a": "a"})
	db := Store(filepath.Join(repo, ".git")).Offline().ObjectDB()
	blob := Object{gittest.Git(t, repo, "rev-parse", "HEAD:a"), "blob"}
	ctx, end := Batch(t.Context())
	defer end()
	if err := db.Pin(ctx, "refs/pin", "pin", []Object{{strings.Repeat("1", len(blob.ID)), "blob"}}); ExitCode(err) == 0 {
		t.Fatalf("pinning what is not there gave %v", err)
	}
	gittest.Check(t, db.Pin(ctx, "refs/pin", "pin", []Object{blob}))
	if held, _, err := db.Pinned(ctx, "refs/pin"); err != nil || len(held) != 1 || held[0] != blob {
		t.Errorf("got %v, %v; want %v", held, err, blob)
	}
}

func TestABatchAnswersAsSingleProcessesDo(t *testing.T) {
	repo := gittest.Repo(t, map[string]string{"a": "a"})
	linked := filepath.Join(gittest.TempDir(t), "linked")
	gittest.Git(t, repo, "worktree", "add", "--quiet", linked)
	g := Store(filepath.Join(repo, ".git"))
	ofLinked := Store(filepath.Join(repo, ".git", "worktrees", "linked"))
	first := gittest.Git(t, repo, "rev-parse", "HEAD")
	batch, end := Batch(t.Context())
	defer end()
	ask := func(ctx context.Context) string {
		head, err := ofLinked.Resolve(ctx, "HEAD")
		gittest.Check(t, err)
		changes, err := g.ObjectDB().CompareTrees(ctx, []CommitPair{{first, head}, {head, head}, {head, first}})
		gittest.Check(t, err)
		answers := fmt.Sprint(head, changes)
		for _, names := range [][]string{{head + ":#", first + ":a"}, {head + ":none", head + ":a"}} {
			gittest.Check(t, g.ObjectDB().ReadBlobs(ctx, names, func(i int, size int64, content io.Reader) error {
				text, err := io.ReadAll(content)
				answers += fmt.Sprint(i, size, string(text))
				return err
			}))
		}
		return answers
	}
	for _, text := range []string{"one", "two"} {
		gittest.Commit(t, linked, map[string]string{"#": text, "a": ""})
		if got, want := ask(batch), ask(t.Context()); got != want {
			t.Errorf("the batch says %q, want %q", got, want)
		}
		missing := CommitPair{first, strings.Repeat("1", len(first))}
		if _, err := g.ObjectDB().CompareTrees(batch, []CommitPair{missing}); err == nil {
			t.Error("a commit that is not there was compared")
		}
	}
}

func TestGoroutinesShareTheGitsOfABatch(t *testing.T) {
	repo := gittest.Repo(t, map[string]string{"a": "a"})
	db := Store(filepath.Join(repo, ".git")).Offline().ObjectDB()
	started := countGits(t)
	ctx, end := Batch(t.Context())
	defer end()
	const goroutines = 20
	var all sync.WaitGroup
	for i := range goroutines {
		all.Go(func() {
			text := fmt.Sprintln("text", i)
			id, err := db.storeObject(ctx, "blob", text)
			if err != nil {
				t.Error(err)
			}
			if _, got, err := db.content(ctx, id); err != nil || string(got) != text {
				t.Errorf("read %q, %v; want %q", got, err, text)
			}
		})
	}
	all.Wait()
	if n := started("hash-object"); n < 1 || n > helpersOfAKind() {
		t.Errorf("%d gits stored the blobs, want 1 to %d", n, helpersOfAKind())
	}
}

func TestOneGitMovesThePinsOfABatch(t *testing.T) {
	repo := gittest.Repo(t, map[string]string{"a": "a"})
	db := Store(filepath.Join(repo, ".git")).Offline().ObjectDB()
	started := countGits(t)
	ctx, end := Batch(t.Context())
	defer end()
	for i, meanwhile := range [][]string{{"status"}, {"pack-refs", "--all"}, {"gc", "--quiet"}, {"branch", "other"}} {
		gittest.Commit(t, repo, map[string]string{"a": fmt.Sprint(i)})
		head := gittest.Git(t, repo, "rev-parse", "HEAD")
		gittest.Check(t, db.Pin(ctx, "refs/pin", "pin", []Object{{head, "commit"}}))
		if got := gittest.Git(t, repo, "rev-parse", "refs/pin^"); got != head {
			t.Errorf("pin %d keeps %s, want %s", i, got, head)
		}
		gittest.Git(t, repo, meanwhile...)
	}
	if n := started("update-ref"); n != 1 {
		t.Errorf("%d gits moved the pin, want 1", n)
	}

	stale := RefUpdate{Name: "refs/pin", Old: gittest.Git(t, repo, "rev-parse", "HEAD"), New: gittest.Git(t, repo, "rev-parse", "HEAD~")}
	if err := db.movePins(ctx, []RefUpdate{stale}); !errors.Is(err, ErrRefMoved) {
		t.Errorf("moving a pin from where it is not gave %v", err)
	}
}
