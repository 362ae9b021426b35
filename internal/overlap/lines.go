package overlap

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/git"
)

// Hunk is a place where the edits of two sides touch.
type Hunk struct {
	Path string
	A, B Lines
}

// Lines are one side's part of a hunk.
type Lines struct {
	Start, Count   int // as in the header of a diff's hunk
	Text, Function string
}

// verdict is what comparing lines says of a shared file.
type verdict int

const (
	unknown verdict = iota // only a merge can tell
	apart
	touching
)

// revision is a change of one file's content. An empty ID means that there is no file.
type revision struct{ path, old, new string }

// revisions holds the edits of each, and the two commits that were made to get them.
type revisions struct {
	spans map[revision]git.Span
	edits map[revision]git.FileEdits
}

// textual reports whether the file can be compared by lines.
func (f *sharedFile) textual() bool {
	return !slices.ContainsFunc([]git.TreeEntry{f.a.Old, f.a.New, f.b.Old, f.b.New}, func(e git.TreeEntry) bool { return e.ID != "" && !e.IsFile() })
}

// own is what a side did to the file.
func (f *sharedFile) own(d git.Difference) revision { return revision{f.path, d.Old.ID, d.New.ID} }

// wayBack leads from a file at a side's start to the merge base's version. Many sides have
// the same start, so there are few of these.
func (f *sharedFile) wayBack(d git.Difference) revision { return revision{f.path, d.Old.ID, f.base} }

// readRevisions compares each side's version of the pairs' files with the one at its start,
// and that with the merge base's.
func readRevisions(ctx context.Context, box *git.Sandbox, pairs []*Pair) (*revisions, error) {
	type version struct{ path, id string }
	drafts, wanted := map[version]*git.Draft{}, map[revision]bool{}
	var all []*git.Draft
	for _, p := range pairs {
		for _, f := range p.files {
			for _, d := range []git.Difference{f.a, f.b} {
				if f.textual() {
					if wanted[f.own(d)] = true; d.Old.ID != f.base {
						wanted[f.wayBack(d)] = true
					}
				}
			}
		}
	}
	// Git compares many commits in one process, but blobs only one at a time.
	for r := range wanted {
		for _, v := range []version{{r.path, r.old}, {r.path, r.new}} {
			if drafts[v] == nil {
				drafts[v] = &git.Draft{Tree: git.EmptyTree(pairs[0].A.commit)}
				if all = append(all, drafts[v]); v.id != "" {
					drafts[v].Files = []git.DraftFile{{Path: v.path, Mode: plainMode, ID: v.id}}
				}
			}
		}
	}
	if err := box.Commit(ctx, all); err != nil {
		return nil, err
	}
	found := &revisions{spans: map[revision]git.Span{}}
	for r := range wanted {
		found.spans[r] = git.Span{From: drafts[version{r.path, r.old}].ID, To: drafts[version{r.path, r.new}].ID}
	}
	var err error
	found.edits, err = found.compare(ctx, box, wanted, 1)
	return found, err
}

func (r *revisions) compare(ctx context.Context, box *git.Sandbox, wanted map[revision]bool, around int) (map[revision]git.FileEdits, error) {
	edits := make(map[revision]git.FileEdits, len(wanted))
	var mu sync.Mutex
	var workers errgroup.Group
	for part := range shares(slices.Collect(maps.Keys(wanted))) {
		workers.Go(func() error {
			spans := make([]git.Span, len(part))
			for i, key := range part {
				spans[i] = r.spans[key]
			}
			all, err := box.Edits(ctx, spans, around)
			mu.Lock()
			defer mu.Unlock()
			for i, e := range all {
				edits[part[i]] = e
			}
			return err
		})
	}
	return edits, workers.Wait()
}

// onBase returns a side's own edits of a file, as edits of the merge base's version.
func (r *revisions) onBase(f *sharedFile, d git.Difference) git.FileEdits {
	own := r.edits[f.own(d)]
	if d.Old.ID == f.base {
		return own
	}
	back := r.edits[f.wayBack(d)]
	return git.FileEdits{Edits: carryBack(own.Edits, back.Edits), Binary: own.Binary || back.Binary}
}

// judge gives a shared file its verdict, and returns its hunks.
func (r *revisions) judge(f *sharedFile) (hunks []Hunk) {
	if !f.textual() {
		return nil
	}
	a, b := r.onBase(f, f.a), r.onBase(f, f.b)
	if a.Binary || b.Binary {
		return nil
	}
	doubt := false
	for ours, theirs := a.Edits, b.Edits; len(ours) > 0 && len(theirs) > 0; {
		var region region
		region, ours, theirs = nextRegion(ours, theirs)
		switch {
		case len(region.a) == 0 || len(region.b) == 0:
		case !slices.Equal(region.result(region.a), region.result(region.b)):
			hunks = append(hunks, Hunk{f.path, region.lines(region.a), region.lines(region.b)})
		case len(region.a)+len(region.b) > 2 || region.a[0].OldAt != region.b[0].OldAt || len(region.a[0].Old) != len(region.b[0].Old):
			doubt = true // the same result by different edits, which merge.conflictStyle decides
		}
	}
	if len(hunks) > 0 {
		f.verdict = touching
	} else if !doubt {
		f.verdict = apart
	}
	return hunks
}

// nameFunctions fills in the Function of each of the pairs' hunks.
func (r *revisions) nameFunctions(ctx context.Context, box *git.Sandbox, pairs []*Pair) error {
	unnamed, wanted := map[revision][]*Lines{}, map[revision]bool{}
	for _, p := range pairs {
		for i := range p.Hunks {
			h := &p.Hunks[i]
			at, _ := slices.BinarySearch(p.Shared, h.Path)
			f := p.files[at]
			a, b := f.own(f.a), f.own(f.b)
			unnamed[a], wanted[a] = append(unnamed[a], &h.A), true
			unnamed[b], wanted[b] = append(unnamed[b], &h.B), true
		}
	}
	named, err := r.compare(ctx, box, wanted, 0)
	for key, all := range unnamed {
		for _, l := range all {
			edits, before := named[key].Edits, l.Start-min(l.Count, 1)
			if i, _ := slices.BinarySearchFunc(edits, before, func(e git.Edit, at int) int { return e.NewAt + len(e.New) - at }); len(edits) > 0 {
				l.Function = edits[min(i, len(edits)-1)].Function
			}
		}
	}
	return err
}
