// Package breaks finds what git merges cleanly and a build then rejects: one side removed a
// definition or a file, and lines that the other side added use it.
//
// It has no parser. It blanks comments and strings (package syntax), and tells definitions
// (define.go), uses (use.go) and imports (imports.go) by the shape of a line. A warning that
// is often wrong gets ignored, so every doubt counts as no break.
//
// Each step reads more, and runs only for what the one before has left:
//
//  1. Each changed file is read once, for the definitions that it lost and the words of
//     the lines that it gained (summary.go).
//  2. A file that gained a word which names a lost definition is read for real uses.
//  3. For what is used, the remover's code is searched: the name must be gone from all of it.
package breaks

import (
	"cmp"
	"context"
	"io"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/worktree/api"
)

// Limits on what is read. Beyond them it is generated code, or the work of months.
const (
	maxFileSize = 8 << 20
	MaxFiles    = 3000 // of code, in one Work
)

// change is a regular file that a side changed. An empty blob ID means that there is none.
type change struct{ Path, Old, New string }

// Work is what one side did.
type Work struct {
	commit  string // that holds the result
	all     []git.TreeChange
	changes []change
	start   string // if set, the result is taken to be this commit with the changes; see AfterUpdate

	tooLarge bool     // it changes more than MaxFiles, and so was not looked at
	unread   []change // source files that are too large, or are not text

	lost    []definition
	deleted []string // files
	gains   []gain
	byWord  map[string][]change // see gained
}

// WorkOf returns the work that led to a commit.
func WorkOf(commit string, differences []git.TreeChange) *Work {
	w := &Work{commit: commit, all: differences}
	for _, d := range differences {
		c := change{Path: d.Path}
		if d.Old.IsFile() {
			c.Old = d.Old.ID
		}
		if d.New.IsFile() {
			c.New = d.New.ID
		}
		changedType := d.Old.ID != "" && d.New.ID != "" && d.Old.IsFile() != d.New.IsFile()
		if c.Old != c.New && !changedType {
			w.changes = append(w.changes, c)
		}
	}
	return w
}

// Break is one use of something that is gone.
type Break struct {
	Name string // or the path of a file
	Path string // of the file that uses it
	Line int    // in the user's commit
	From string // the file that had it
}

// Between returns the break as it is reported, given the names of the two sides.
func (b Break) Between(removedBy, usedBy string) api.Break {
	return api.Break{Name: b.Name, RemovedBy: removedBy, UsedBy: usedBy, Path: b.Path, Line: b.Line, RemovedFrom: b.From}
}

// Query asks what Remover breaks in User.
type Query struct {
	Remover, User *Work
	KeptIn        []string // commits that must still have a use, in the same file, for it to count
	Breaks        []Break  // the answer, by path and line
	Incomplete    bool     // there may be more, in code that was not read
}

// mayHideBreaks reports whether a break could be in what summarise has left out.
func (q *Query) mayHideBreaks() bool {
	if q.Remover.tooLarge || q.User.tooLarge {
		return true
	}
	mayHaveLost := slices.ContainsFunc(q.Remover.unread, func(c change) bool { return c.Old != "" })
	mayHaveGained := slices.ContainsFunc(q.User.unread, func(c change) bool { return c.New != "" })
	hasLost := len(q.Remover.lost)+len(q.Remover.deleted) > 0
	hasGained := len(q.User.gains) > 0
	return mayHaveLost && (hasGained || mayHaveGained) || hasLost && mayHaveGained
}

// Store is where the commits are.
type Store interface {
	ReadBlobs(ctx context.Context, names []string, read func(i int, size int64, content io.Reader) error) error
	Files(ctx context.Context, commit string) ([]git.TreeFile, error)
}

// suspect is a break, unless step 3 finds that the remover still has the name or the file.
type suspect struct {
	Break
	query  *Query
	lost   definition // zero for an import
	module module     // the import; for a name, the one that it is taken from, or zero
}

// Find fills in the breaks of each query. It adds to known what it has read.
func Find(ctx context.Context, store Store, known Summaries, queries []*Query) error {
	works := map[*Work]bool{}
	for _, q := range queries {
		works[q.Remover] = true
		works[q.User] = true
	}
	if err := summarise(ctx, store, known, slices.Collect(maps.Keys(works))); err != nil {
		return err
	}
	suspects, err := findUses(ctx, store, queries)
	if err != nil {
		return err
	}
	suspects, err = confirm(ctx, store, suspects)
	if err != nil {
		return err
	}
	suspects, err = dropMended(ctx, store, suspects)
	if err != nil {
		return err
	}
	// Where the import of a file fails, its names need no mention.
	type use struct {
		query        *Query
		user, wanted string
	}
	imported := map[use]bool{}
	for _, s := range suspects {
		imported[use{s.query, s.Path, s.Name}] = s.lost.name == ""
	}
	for _, s := range suspects {
		if !imported[use{s.query, s.Path, s.lost.path}] {
			s.query.Breaks = append(s.query.Breaks, s.Break)
		}
	}
	for _, q := range queries {
		q.Incomplete = q.mayHideBreaks()
		slices.SortFunc(q.Breaks, func(a, b Break) int {
			return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Name, b.Name), cmp.Compare(a.From, b.From))
		})
		q.Breaks = slices.CompactFunc(q.Breaks, func(a, b Break) bool { return a.Name == b.Name && a.Path == b.Path && a.Line == b.Line })
	}
	return nil
}

// findUses is step 2.
func findUses(ctx context.Context, store Store, queries []*Query) (suspects []suspect, err error) {
	files := map[change]*additions{}
	for _, q := range queries {
		for _, d := range q.Remover.lost {
			for _, c := range q.User.gained()[d.name] {
				files[c] = &additions{}
			}
		}
		for _, file := range q.Remover.deleted {
			for _, c := range q.User.gained()[importWord(file)] {
				files[c] = &additions{}
			}
		}
	}
	err = readChanges(ctx, store, slices.Collect(maps.Keys(files)), func(c change, before, after string) {
		files[c].read(c.Path, before, after)
	})
	for _, q := range queries {
		for _, d := range q.Remover.lost {
			users := q.User.gained()[d.name]
			if slices.ContainsFunc(users, func(c change) bool { return files[c].defined[d.name] }) {
				continue
			}
			for _, c := range users {
				if line, through := files[c].use(d); line > 0 {
					suspects = append(suspects, suspect{Break: Break{d.name, c.Path, line, d.path}, query: q, lost: d, module: through})
				}
			}
		}
		for _, file := range q.Remover.deleted {
			for _, c := range q.User.gained()[importWord(file)] {
				modules := files[c].modules
				if i := slices.IndexFunc(modules, func(mod module) bool { return mod.names(file) }); i >= 0 {
					suspects = append(suspects, suspect{Break: Break{file, c.Path, modules[i].line, file}, query: q, module: modules[i]})
				}
			}
		}
	}
	return suspects, err
}

// readChanges calls read, concurrently, with both versions of each file that is text of a
// modest size.
func readChanges(ctx context.Context, store Store, changes []change, read func(c change, before, after string)) error {
	var workers errgroup.Group
	cores := runtime.GOMAXPROCS(0)
	for part := range slices.Chunk(changes, max(32, (len(changes)+cores-1)/cores)) {
		workers.Go(func() error {
			var ids []string
			var owners []int
			for i, c := range part {
				for _, id := range []string{c.Old, c.New} {
					if id != "" {
						ids = append(ids, id)
						owners = append(owners, i)
					}
				}
			}
			before := ""
			beforeOf := -1
			return readTexts(ctx, store, ids, func(i int, text string) {
				c := part[owners[i]]
				switch {
				case c.New == "":
					read(c, text, "")
				case c.Old == "":
					read(c, "", text)
				case beforeOf == owners[i]:
					read(c, before, text)
				default:
					before = text
					beforeOf = owners[i]
				}
			})
		})
	}
	return workers.Wait()
}
