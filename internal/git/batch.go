package git

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// batch holds the git processes that stay for more questions, and what they have answered.
type batch struct {
	helpers helperPool
	known   sync.Map // the answers of recall
	// caches has a *commitCache for each repository, by its helperKey.
	caches sync.Map
}

type batchKey struct{}

// Batch returns a context in which one git process answers all questions of a kind about a
// repository's objects and refs, until end is called. Each answer is as fresh as a new
// process's. Goroutines may share a batch. Within another batch it changes nothing.
func Batch(ctx context.Context) (_ context.Context, end func()) {
	if batched(ctx) {
		return ctx, func() {}
	}
	b := new(batch)
	return context.WithValue(ctx, batchKey{}, b), b.helpers.close
}

// helperKey is the same for all that one helper can serve.
func (g Git) helperKey(args ...string) string {
	return strings.Join(slices.Concat([]string{g.GitDir}, slices.Compact(slices.Sorted(slices.Values(g.Env))), args), "\x00")
}

func batched(ctx context.Context) bool { return ctx.Value(batchKey{}) != nil }

// recall returns the answer to a question about the commit graph, which in a batch is asked only
// once. That holds only if each rev is a full ID, perhaps as "^ID" or "^ID^@", since a ref may move.
func (g Git) recall(ctx context.Context, question string, revs []string, ask func() (string, error)) (string, error) {
	b, _ := ctx.Value(batchKey{}).(*batch)
	mayMove := func(rev string) bool { return !IsObjectID(strings.TrimSuffix(strings.TrimPrefix(rev, "^"), "^@")) }
	if b == nil || g.GitDir == "" || slices.ContainsFunc(revs, mayMove) {
		return ask()
	}
	key := fmt.Sprintf("%q %q %q %q", g.GitDir, g.Env, question, revs)
	if answer, isKnown := b.known.Load(key); isKnown {
		return answer.(string), nil
	}
	answer, err := ask()
	if err == nil {
		b.known.Store(key, answer)
	}
	return answer, err
}

// ask gives a request to a git that answers as it reads, and has read take the answer.
// read may be called again, and must then start over.
func (g Git) ask(ctx context.Context, request string, read func(*bufio.Reader) error, args ...string) error {
	if answered := g.askHelper(ctx, request, read, args...); answered {
		return nil
	}
	// A process of its own also says best what has gone wrong.
	out, err := g.feed(ctx, request, args...)
	if err != nil {
		return err
	}
	return read(bufio.NewReader(strings.NewReader(out)))
}

// askHelper is ask if a git that stays can answer, and else reports false.
func (g Git) askHelper(ctx context.Context, request string, read func(*bufio.Reader) error, args ...string) (answered bool) {
	b, _ := ctx.Value(batchKey{}).(*batch)
	if b == nil || ctx.Err() != nil {
		return false
	}
	// A fetch could prompt, and a git that stays would keep an index as it first read it.
	if g.GitDir == "" || g.Index != "" || !g.isOffline() {
		return false
	}
	start := func() *helper { return startHelper(ctx, Store(g.GitDir).WithEnv(g.Env...), nil, args) }
	return b.helpers.ask(g.helperKey(args...), start, request, read)
}

// canShareHelper reports whether g is in a batch and on a git directory alone, as the gits that
// stay are.
func (g Git) canShareHelper(ctx context.Context) bool {
	return batched(ctx) && g.GitDir != "" && g.WorkTree == "" && g.Index == ""
}

// fromCommonDir returns the same question for the common directory, if g is on a linked worktree's
// git directory and the names allow it. One git then answers for all worktrees.
func (g Git) fromCommonDir(names []string) (Git, []string) {
	worktrees, id := filepath.Split(g.GitDir)
	worktrees = filepath.Clean(worktrees)
	if filepath.Base(worktrees) != "worktrees" || strings.Trim(id, plainIDBytes) != "" {
		return g, names
	}
	link, _ := os.ReadFile(filepath.Join(g.GitDir, "commondir")) // without it, g stays as it is
	common := Store(filepath.Dir(worktrees)).WithEnv(g.Env...)
	if string(link) != "../..\n" || !common.hasReflogFiles() {
		return g, names
	}
	shared := make([]string, len(names))
	for i, name := range names {
		plain, _, _ := strings.Cut(name, "^")
		switch {
		case plain == "HEAD":
			shared[i] = "worktrees/" + id + "/" + name
		case IsObjectID(plain), strings.HasPrefix(plain, Heads):
			shared[i] = name
		default:
			return g, names
		}
	}
	return common, shared
}

// plainIDBytes are those that any ref's name may have anywhere.
const plainIDBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
