package overlap

import (
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/git"
)

// maxAttributes is the size of the largest .gitattributes file that is read.
const maxAttributes = 8 << 20

// goals is what a comparison is to find out about the files that pairs share.
type goals struct{ conflicts, hunks bool }

// settle fills in the pairs' conflicts and hunks.
func (c *Comparison) settle(ctx context.Context, find goals) error {
	var renamed renames
	if find.conflicts {
		renamed = c.tangleRenames(ctx)
	}
	pairs := slices.DeleteFunc(slices.Clone(c.Pairs), func(p *Pair) bool { return len(p.files) == 0 && !p.tangled })
	attributes, err := readAttributes(ctx, c.box, pairs)
	if err != nil { // find out whose fault it was
		attributes = map[string]map[string]string{}
		pairs = slices.DeleteFunc(pairs, func(p *Pair) bool {
			var own map[string]map[string]string
			own, p.Err = readAttributes(ctx, c.box, []*Pair{p})
			if p.Err == nil {
				maps.Copy(own[p.sideA.commit], attributes[p.sideA.commit])
				maps.Copy(attributes, own)
			}
			return p.Err != nil
		})
	}
	// Pairs that go by the same attributes can share processes. Most often all do.
	keys := map[string]string{}
	batches := map[string][]*Pair{}
	for commit, files := range attributes {
		keys[commit] = fmt.Sprintf("%q", files)
	}
	for _, p := range pairs {
		batches[keys[p.sideA.commit]] = append(batches[keys[p.sideA.commit]], p)
	}
	for _, batch := range batches {
		box, err := c.box.WithAttributes(attributes[batch[0].sideA.commit])
		if err != nil {
			return err
		}
		// If git fails here, as a partial clone may, the merges say for whom.
		left, err := compareLines(ctx, box, batch, find)
		if git.ExitCode(err) != 0 {
			left = batch
		} else if err != nil {
			return err
		}
		if find.conflicts {
			if err := c.merge(ctx, attributes[batch[0].sideA.commit], left); err != nil {
				return err
			}
			if err := renamed.follow(ctx, box, left, find); err != nil {
				return err
			}
		}
	}
	for _, p := range pairs {
		p.nameOwnPaths()
	}
	return ctx.Err()
}

// compareLines settles the pairs that it can, and returns the rest.
func compareLines(ctx context.Context, box *git.Sandbox, pairs []*Pair, find goals) (left []*Pair, err error) {
	paths := map[string]bool{}
	for _, p := range pairs {
		for _, f := range p.files {
			paths[f.path] = true
		}
	}
	plain, err := box.MergedByLines(ctx, slices.Collect(maps.Keys(paths)))
	if err != nil {
		return nil, err
	}
	revisions, err := readRevisions(ctx, box, pairs)
	if err != nil {
		return nil, err
	}
	for _, p := range pairs {
		settled := !p.tangled
		for _, f := range p.files {
			p.Hunks = append(p.Hunks, revisions.judge(f)...)
			settled = settled && plain[f.path] && f.settled()
			if f.verdict == touching && plain[f.path] && find.conflicts {
				p.Conflicts = append(p.Conflicts, f.path)
			}
		}
		if !settled {
			left = append(left, p)
		}
	}
	if find.hunks {
		err = revisions.nameFunctions(ctx, box, pairs)
	}
	return left, err
}

// settled reports whether the verdict on a plain file is all that a merge would say of it.
func (f *sharedFile) settled() bool {
	// A deletion conflicts with any change, even one of the mode alone.
	oneDeleted := (f.a.New.ID == "") != (f.b.New.ID == "")
	decided := f.verdict == touching || f.verdict == apart && !oneDeleted
	wasFile := f.base != "" && f.a.Old.IsFile() && f.b.Old.IsFile()
	return decided && wasFile
}

// merge has git find the conflicts of pairs. Before git 2.38, they stay as lines gave them.
func (c *Comparison) merge(ctx context.Context, attributes map[string]string, pairs []*Pair) error {
	if !c.ConflictsKnown {
		return nil
	}
	trials := make([]*git.TrialMerge, len(pairs))
	var drafts []*git.Draft
	var drafted []*string
	for i, p := range pairs {
		trials[i] = &git.TrialMerge{Ours: p.sideA.commit, Theirs: p.sideB.commit}
		for commit, h := range map[*string]half{&trials[i].Ours: p.divergences[0].a, &trials[i].Theirs: p.divergences[0].b} {
			if base := p.divergences[0].base; len(p.divergences) == 1 && (p.unforked || h.own.From != base) {
				drafts = append(drafts, h.onto(base))
				drafted = append(drafted, commit)
			}
		}
	}
	// If this fails, a partial clone lacks a blob, and the whole commits are merged.
	if err := c.box.Commit(ctx, drafts); err == nil {
		for i, d := range drafts {
			*drafted[i] = d.ID
		}
	}
	workers, ctx := errgroup.WithContext(ctx)
	for part := range shares(trials) {
		workers.Go(func() error { return c.box.Merge(ctx, c.version, attributes, part) })
	}
	err := workers.Wait()
	for i, p := range pairs {
		p.Conflicts = slices.DeleteFunc(trials[i].Conflicts, p.excuses)
		p.Err = trials[i].Err
	}
	return err
}

// onto returns a commit on base that has only the files which the side itself changed.
func (h half) onto(base string) *git.Draft {
	d := &git.Draft{Parents: []string{base}}
	// With a file left in it that the side's start no longer had, a directory would not count as renamed.
	for dir, removed := range h.dirs {
		if removed {
			d.Deleted = append(d.Deleted, dir)
		}
	}
	for _, change := range h.differences() {
		if change.New.ID == "" {
			d.Deleted = append(d.Deleted, change.Path)
		} else {
			d.Files = append(d.Files, git.DraftFile{Path: change.Path, Mode: change.New.Mode, ID: change.New.ID})
		}
	}
	return d
}

// excuses reports whether a conflict comes from what a side started with.
func (p *Pair) excuses(conflict string) bool {
	if len(p.divergences) > 1 && !p.sideB.standsOn(p.sideA) && !p.sideA.standsOn(p.sideB) {
		a, b := p.brings()
		return !a[conflict] && !b[conflict] && len(p.files) == 0
	}
	if i, shared := slices.BinarySearch(p.Shared, conflict); shared {
		return p.onlyInherited(p.files[i])
	}
	return !p.tangled
}

// onlyInherited reports whether a conflict in a shared file must come from a side's start.
func (p *Pair) onlyInherited(f *sharedFile) bool {
	return len(p.divergences) == 1 && f.inherited && f.verdict == apart
}

// mergedDirs returns where a merge of the pair may have to combine two versions of a file.
func (p *Pair) mergedDirs() map[string]bool {
	dirs := map[string]bool{".": true}
	for _, f := range p.files {
		for dir := path.Dir(f.path); dir != "." && dir != "/"; dir = path.Dir(dir) {
			dirs[dir] = true
		}
		// A file that was renamed is merged under its new name, which may be anywhere.
		for _, m := range p.divergences {
			if f.a.New.ID == "" {
				maps.Copy(dirs, m.a.dirs)
			}
			if f.b.New.ID == "" {
				maps.Copy(dirs, m.b.dirs)
			}
		}
	}
	return dirs
}

// readAttributes returns, for the first commit of each pair, its .gitattributes
// files that bear on what is merged: those that a merge in its worktree would
// obey. They say which files are binary, or merged by a driver such as "union".
func readAttributes(ctx context.Context, box *git.Sandbox, pairs []*Pair) (map[string]map[string]string, error) {
	var names []string
	byCommit := map[string]map[string]string{}
	for _, p := range pairs {
		byCommit[p.sideA.commit] = map[string]string{}
		for dir := range p.mergedDirs() {
			if !strings.Contains(dir, "\n") { // git takes one name a line
				names = append(names, p.sideA.commit+":"+path.Join(dir, ".gitattributes"))
			}
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	err := box.ReadBlobs(ctx, names, func(i int, size int64, r io.Reader) error {
		commit, file, _ := strings.Cut(names[i], ":")
		if size > maxAttributes {
			return fmt.Errorf("%q is larger than the limit of 8 MiB", file)
		}
		content, err := io.ReadAll(r)
		byCommit[commit][file] = string(content)
		return err
	})
	return byCommit, err
}

// leastShare is how many commits or spans are worth a process.
const leastShare = 8

// shares splits work among the cores, in parts that are worth a process each.
func shares[T any](work []T) iter.Seq[[]T] {
	cores := runtime.GOMAXPROCS(0)
	return slices.Chunk(work, max(leastShare, (len(work)+cores-1)/cores))
}
