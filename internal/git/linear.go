package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// A plan asks about each of its branches and a target that grows with every step. Git would read
// the target's new commits again for each question. So a batch keeps the commits that it has read,
// and answers by itself where two lines without merges meet. Everything else is left to git.

// commitCache holds what a batch has read of one repository's commits, which never change.
type commitCache struct {
	commits sync.Map // a *cachedCommit for each ID

	mu      sync.Mutex
	changes map[CommitPair][]TreeChange
	size    int // the changes in all
}

// cachedCommit is a commit as it is stored.
type cachedCommit struct {
	Commit
	committed int64 // in seconds
	isPlain   bool  // "git log" would give the very same author and message
}

// cacheOf returns the batch's cache for g's repository, or nil if g can have none.
func (g Git) cacheOf(ctx context.Context) *commitCache {
	if !g.canShareHelper(ctx) {
		return nil
	}
	b, _ := ctx.Value(batchKey{}).(*batch)
	cache, _ := b.caches.LoadOrStore(g.Offline().helperKey(), &commitCache{})
	return cache.(*commitCache)
}

// maxCachedChanges bounds a commitCache to some tens of megabytes.
const maxCachedChanges = 100_000

// compare returns the changes of each pair, and has ask find those that are not known yet.
func (c *commitCache) compare(pairs []CommitPair, ask func([]CommitPair) ([][]TreeChange, error)) ([][]TreeChange, error) {
	all := make([][]TreeChange, len(pairs))
	var unknown []CommitPair
	var places []int
	c.mu.Lock()
	for i, pair := range pairs {
		changes, isKnown := c.changes[pair]
		all[i] = slices.Clone(changes)
		if !isKnown {
			unknown = append(unknown, pair)
			places = append(places, i)
		}
	}
	c.mu.Unlock()
	if len(unknown) == 0 {
		return all, nil
	}
	found, err := ask(unknown)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, pair := range unknown {
		all[places[i]] = found[i]
		if !IsObjectID(pair.Old) || !IsObjectID(pair.New) {
			continue
		}
		if c.changes == nil || c.size > maxCachedChanges {
			c.changes = map[CommitPair][]TreeChange{}
			c.size = 0
		}
		c.changes[pair] = slices.Clone(found[i])
		c.size += len(found[i])
	}
	return all, nil
}

// lines answers one question from a commitCache.
type lines struct {
	db    ObjectDB
	cache *commitCache
	reads int // of commits that the cache lacked
}

// maxReads is the most commits that one question adds to the cache. More cost as much as a process.
const maxReads = 64

// linesOf returns nil if g has no cache, or if git may give a commit other parents than it has stored.
func (g Git) linesOf(ctx context.Context) *lines {
	cache := g.cacheOf(ctx)
	if cache == nil {
		return nil
	}
	for _, file := range []string{"shallow", filepath.Join("info", "grafts"), "commondir"} {
		if _, err := os.Lstat(filepath.Join(g.GitDir, file)); err == nil {
			return nil
		}
	}
	return &lines{db: g.Offline().ObjectDB(), cache: cache}
}

// commit returns nil if an ID names no commit, or the question has read too many.
func (l *lines) commit(ctx context.Context, id string) *cachedCommit {
	if c, isKnown := l.cache.commits.Load(id); isKnown {
		return c.(*cachedCommit)
	}
	if l.reads == maxReads || !IsObjectID(id) {
		return nil
	}
	l.reads++
	object, content, err := l.db.content(ctx, id)
	if err != nil {
		return nil
	}
	if object.Type != "commit" {
		return nil
	}
	c, _ := l.cache.commits.LoadOrStore(id, parseCommit(id, content)) // another goroutine may have read it too
	return c.(*cachedCommit)
}

func parseCommit(id string, content []byte) *cachedCommit {
	c := &cachedCommit{Commit: Commit{ID: id}}
	c.Tree, c.Parents = treeAndParents(content)
	head, message, hasMessage := strings.Cut(string(content), "\n\n")
	c.Message = message
	headers := strings.Split(head, "\n")
	if len(headers) < len(c.Parents)+3 {
		return c
	}
	headers = headers[1+len(c.Parents):]
	author, hasAuthor := strings.CutPrefix(headers[0], "author ")
	c.Name, author, _ = strings.Cut(author, " <")
	c.Email, author, _ = strings.Cut(author, "> ")
	c.Date = "@" + author
	_, committed, _ := strings.Cut(headers[1], "> ")
	seconds, _, _ := strings.Cut(committed, " ")
	c.committed, _ = strconv.ParseInt(seconds, 10, 64) // isPlainDate checks it
	hasCommitter := strings.HasPrefix(headers[1], "committer ") && isPlainDate("@"+committed)
	hasOneAuthor := hasAuthor && strings.Count(head, "\nauthor ") == 1
	isWhole := hasMessage && hasOneAuthor && hasCommitter
	isUTF8 := !strings.Contains(head, "\nencoding ") && isGitUTF8(message)
	c.isPlain = isWhole && isUTF8 && hasPlainAuthor(c.Commit)
	return c
}

// fork is two lines of commits, each of one parent, and the commit on which both stand.
type fork struct {
	base  string
	sides [2][]*cachedCommit // the newest first
}

// fork returns how two commits part, or nil if that takes git to find out.
func (l *lines) fork(ctx context.Context, a, b string) *fork {
	if l == nil || l.commit(ctx, a) == nil || l.commit(ctx, b) == nil {
		return nil
	}
	var f fork
	next := [2]string{a, b}
	depths := [2]map[string]int{{}, {}}
	for next[0] != "" || next[1] != "" {
		for side, id := range next {
			if id == "" {
				continue
			}
			other := 1 - side
			if depth, met := depths[other][id]; met {
				f.base = id
				f.sides[other] = f.sides[other][:depth]
				return &f
			}
			depths[side][id] = len(f.sides[side])
			next[side] = ""
			if c := l.commit(ctx, id); c != nil && len(c.Parents) == 1 {
				f.sides[side] = append(f.sides[side], c)
				next[side] = c.Parents[0]
			}
			if _, loops := depths[side][next[side]]; loops { // as a replacement ref can make it
				return nil
			}
		}
	}
	return nil
}

// beyond is [History.Beyond], if no commit can be a duplicate, and each commit below is in onto's history.
func (l *lines) beyond(ctx context.Context, tip, onto string, below []string) (commits []Commit, answered bool) {
	f := l.fork(ctx, tip, onto)
	if f == nil {
		return nil, false
	}
	for _, id := range below {
		lower := l.fork(ctx, id, onto)
		if lower == nil || lower.base != id {
			return nil, false
		}
	}
	commits, answered = plainCommits(f.sides[0])
	if !answered || l.mayShareAPatch(ctx, f) {
		return nil, false
	}
	slices.Reverse(commits)
	return commits, true
}

func plainCommits(cached []*cachedCommit) (commits []Commit, areAllPlain bool) {
	commits = make([]Commit, len(cached))
	for i, c := range cached {
		if !c.isPlain {
			return nil, false
		}
		commits[i] = c.Commit
		commits[i].Parents = append([]string{}, c.Parents...)
	}
	return commits, true
}

// mayShareAPatch reports whether a commit of each side changes the same paths, or that is unknown.
func (l *lines) mayShareAPatch(ctx context.Context, f *fork) bool {
	if len(f.sides[0]) == 0 || len(f.sides[1]) == 0 {
		return false
	}
	paths, err := l.pathsOf(ctx, slices.Concat(f.sides[0], f.sides[1]))
	if err != nil {
		return true
	}
	ofFirst := map[string]bool{}
	for _, own := range paths[:len(f.sides[0])] {
		ofFirst[own] = true
	}
	return slices.ContainsFunc(paths[len(f.sides[0]):], func(other string) bool { return ofFirst[other] })
}

// pathsOf returns for each commit a text that is the same for any two with the same patch ID. Such
// an ID overlooks whitespace, in paths too, and by some settings submodules.
func (l *lines) pathsOf(ctx context.Context, commits []*cachedCommit) ([]string, error) {
	pairs := make([]CommitPair, len(commits))
	for i, c := range commits {
		pairs[i] = CommitPair{Old: c.Parents[0], New: c.ID}
	}
	changes, err := l.db.CompareTrees(ctx, pairs)
	if err != nil {
		return nil, err
	}
	all := make([]string, len(commits))
	for i := range commits {
		var paths strings.Builder
		for _, change := range changes[i] {
			if !change.Old.IsSubmodule() && !change.New.IsSubmodule() {
				paths.WriteString(strings.Join(strings.FieldsFunc(change.Path, unicode.IsSpace), ""))
			}
		}
		all[i] = paths.String()
	}
	return all, nil
}

// commits is [History.Commits], if all are there.
func (l *lines) commits(ctx context.Context, ids []string) (commits []Commit, answered bool) {
	if l == nil {
		return nil, false
	}
	var cached []*cachedCommit
	for _, id := range ids {
		c := l.commit(ctx, id)
		if c == nil {
			return nil, false
		}
		if !slices.Contains(cached, c) {
			cached = append(cached, c)
		}
	}
	slices.SortStableFunc(cached, func(a, b *cachedCommit) int { return cmp.Compare(b.committed, a.committed) })
	return plainCommits(cached)
}

// ancestry is [History.Ancestry] for some tips and one "^ID" or "^ID^@". It returns nil for any
// other question.
func (l *lines) ancestry(ctx context.Context, revs []string) map[string][]string {
	isLimit := func(rev string) bool { return strings.HasPrefix(rev, "^") }
	tips := slices.DeleteFunc(slices.Clone(revs), isLimit)
	if len(tips) == 0 || len(tips) != len(revs)-1 {
		return nil
	}
	limit, includesLimit := strings.CutSuffix(revs[slices.IndexFunc(revs, isLimit)][1:], "^@")
	parents := map[string][]string{}
	for _, tip := range tips {
		if _, isListed := parents[tip]; isListed {
			continue
		}
		f := l.fork(ctx, tip, limit)
		if f == nil {
			return nil
		}
		listed := f.sides[0]
		if includesLimit && f.base == limit {
			listed = append(listed, l.commit(ctx, limit))
		}
		for _, c := range listed {
			parents[c.ID] = append([]string{}, c.Parents...)
		}
	}
	return parents
}
