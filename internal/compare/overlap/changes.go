package overlap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/worktree/api"
)

var kinds = map[byte]string{'A': "added", 'D': "deleted", 'M': "modified", 'T': "modified", 'R': "renamed"}

// changes is what one side did since a base.
type changes struct {
	files map[string]git.Difference
	dirs  map[string]bool // those with a change below them; true if it removed them
	err   error           // why git could not tell
}

// changeLog holds the changes of many spans. One that it lacks has none.
type changeLog map[git.Span]changes

func (c *Comparison) readChanges(ctx context.Context, wanted []git.Span) (changeLog, error) {
	log := changeLog{}
	var spans []git.Span
	for _, span := range wanted {
		if _, seen := log[span]; !seen && span.From != span.To {
			log[span] = changes{files: map[string]git.Difference{}, dirs: map[string]bool{}}
			spans = append(spans, span)
		}
	}
	together, err := c.differences(ctx, spans)
	if git.ExitCode(err) == 0 {
		for span, differences := range together {
			log[span].add(differences)
		}
		return log, err
	}
	// Git gives up at the first tree that a partial clone lacks. Find out who needs one.
	for _, span := range spans {
		alone, err := c.box.Differences(ctx, []git.Span{span})
		if err != nil {
			failed := log[span]
			failed.err = fmt.Errorf("read what changed since %.8s, which a partial clone may not have fetched: %w", span.From, err)
			log[span] = failed
			continue
		}
		log[span].add(alone[0])
	}
	return log, ctx.Err()
}

// differences returns what each span changes. Git is asked about those that the memory lacks.
func (c *Comparison) differences(ctx context.Context, spans []git.Span) (map[git.Span][]git.Difference, error) {
	found := map[git.Span][]git.Difference{}
	var unknown []git.Span
	for _, span := range spans {
		if differences, isKnown := c.last.Spans[span]; isKnown {
			found[span] = differences
		} else {
			unknown = append(unknown, span)
		}
	}
	var mu sync.Mutex
	var workers errgroup.Group
	for part := range shares(unknown) {
		workers.Go(func() error {
			all, err := c.box.Differences(ctx, part)
			mu.Lock()
			defer mu.Unlock()
			for i, differences := range all {
				found[part[i]] = differences
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	for span, differences := range found {
		c.spans.Store(span, differences)
	}
	return found, nil
}

func (c changes) add(differences []git.Difference) {
	for _, d := range differences {
		if d.Dir {
			c.dirs[d.Path] = d.Status == 'D'
		} else {
			c.files[d.Path] = d
		}
	}
}

// list returns the changed files in order.
func (c changes) list() (files []api.ChangedFile) {
	for _, path := range slices.Sorted(maps.Keys(c.files)) {
		files = append(files, api.ChangedFile{Path: path, Change: kinds[c.files[path].Status]})
	}
	return files
}

// differences returns the changed files in order, in the form in which git gave them.
func (c changes) differences() []git.Difference {
	return slices.SortedFunc(maps.Values(c.files), func(a, b git.Difference) int { return cmp.Compare(a.Path, b.Path) })
}

// treeChanges returns the changed files in order, in the form that a comparison of trees gives.
func (c changes) treeChanges() []git.TreeChange { return treeChanges(c.differences()) }

func treeChanges(differences []git.Difference) (all []git.TreeChange) {
	for _, d := range differences {
		all = append(all, git.TreeChange{Path: d.Path, Old: d.Old, New: d.New})
	}
	return all
}

// of returns what a side did in a divergence: the changes of its span that are also its own.
func (log changeLog) of(h half) changes {
	c := log[h.span]
	own := log[h.own]
	if h.span != h.own {
		c.files = maps.Clone(c.files)
		c.dirs = maps.Clone(c.dirs)
		maps.DeleteFunc(c.files, func(path string, _ git.Difference) bool { return own.files[path].Path == "" })
		maps.DeleteFunc(c.dirs, func(dir string, _ bool) bool { _, changed := own.dirs[dir]; return !changed })
	}
	return c
}

// shared returns the files that both sides changed.
func (c changes) shared(other changes) (paths []string) {
	if len(other.files) < len(c.files) {
		return other.shared(c) // it is quicker to walk the smaller map
	}
	for path := range c.files {
		if other.files[path].Path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// undermines reports whether c may conflict with other though they share no
// file: other changed something in a directory that c has as a file, or that c
// removed, which is how a renamed directory looks.
func (c changes) undermines(other changes) bool {
	for dir := range other.dirs {
		if c.dirs[dir] || c.files[dir].Path != "" {
			return true
		}
	}
	return false
}
