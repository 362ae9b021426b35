package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/blobs"
	"github.com/sapwood/sapwood/internal/fscopy"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/gitindex"
	"github.com/sapwood/sapwood/internal/parallel"
	"github.com/sapwood/sapwood/internal/scratch"
	"github.com/sapwood/sapwood/internal/sqlite"
)

// The limits on content that git does not have.
const (
	MaxFile     = 16 << 20  // for one file
	maxCheckout = 256 << 20 // for all of a checkout's files together
	leastFile   = 4 << 10   // what a small file counts for in that, since it takes a block
)

// fill gives each of the files its ID, and stores the content that git does not have.
func (c *checkoutScan) fill(ctx context.Context, files Files) (Files, error) {
	staged := make(map[string]*gitindex.Entry, len(c.entries))
	for i := range c.entries {
		if e := &c.entries[i]; e.CheckedOut {
			staged[e.Path] = e
		}
	}
	live := c.findDatabases(files)
	var unknown []*File
	before := c.before.All
	for i := range files {
		f := &files[i]
		for len(before) > 0 && before[0].Path < f.Path {
			before = before[1:]
		}
		if !f.Stat.Mode.IsRegular() && f.Kind != Symlink || f.Kind == transient {
			continue
		}
		if e := staged[f.Path]; len(before) > 0 && before[0].Path == f.Path && !live[f.Path] {
			old := before[0]
			inGit := e != nil && old.ID == e.ID
			if old.Stat == f.Stat && !old.fresh && (old.Own || inGit || old.Kind == Large && e == nil) {
				*f, f.Own = old, old.Own && !inGit
				continue
			}
		}
		*f = c.found(f.Path, f.Stat)
		unknown = append(unknown, f)
	}
	unknown = c.ration(files, c.askIndex(ctx, unknown, staged, live), staged)
	err := parallel.Each(len(unknown), 4, func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return c.read(ctx, unknown[i], staged[unknown[i].Path])
	})
	return wholeRepositories(slices.DeleteFunc(files, func(f File) bool { return f.Kind == 0 })), err
}

// findDatabases marks the files that lie beside SQLite databases, and returns the databases
// whose own stat says nothing, since they have or had such files.
func (c *checkoutScan) findDatabases(files Files) map[string]bool {
	live := map[string]bool{}
	for i, f := range files {
		if owner := sqlite.Owner(f.Path); owner != "" && f.Stat.Mode.IsRegular() && sqlite.Is(c.path(owner)) {
			files[i], live[owner] = File{Path: f.Path, Kind: transient, Stat: f.Stat, fresh: f.fresh}, true
		}
	}
	for _, f := range c.before.All {
		if f.Kind == transient {
			live[sqlite.Owner(f.Path)] = true
		}
	}
	return live
}

// askIndex identifies the files that git has seen, without reading them, and returns the rest.
// Git vouches only for what is left after its conversions, so a file must also have its
// blob's size, and no filter.
func (c *checkoutScan) askIndex(ctx context.Context, unknown []*File, staged map[string]*gitindex.Entry, live map[string]bool) []*File {
	var paths, ids []string
	var cost int64
	vouched := func(f *File) bool {
		return staged[f.Path] != nil && staged[f.Path].Vouches(f.Stat, c.index.Written) && !live[f.Path]
	}
	for _, f := range unknown {
		if vouched(f) {
			paths, ids, cost = append(paths, f.Path), append(ids, staged[f.Path].ID), cost+f.Stat.Size+16<<10
		}
	}
	if cost < 8<<20 { // reading them is quicker than starting git
		return unknown
	}
	g := git.In(c.top, c.gitDir).Offline().With("core.fsmonitor=false")
	var sizes map[string]int64
	var converted map[string]string
	var group errgroup.Group
	group.Go(func() (err error) { sizes, err = g.ObjectDB().ObjectSizes(ctx, ids); return err })
	group.Go(func() (err error) { converted, err = g.Files().Converted(ctx, paths); return err })
	if group.Wait() != nil {
		return unknown
	}
	return slices.DeleteFunc(unknown, func(f *File) bool {
		if !vouched(f) {
			return false
		}
		switch size, present := sizes[staged[f.Path].ID]; {
		case present && size == f.Stat.Size && converted[f.Path] == "":
		case present && size != f.Stat.Size && converted[f.Path] == "lfs":
			f.Kind = Smudged
		default:
			return false
		}
		f.ID = staged[f.Path].ID
		return true
	})
}

// ration leaves out untracked files if they come to more than a checkout may hold, and returns
// the files that are still to be read. It begins with the heaviest file or untracked directory,
// which is the least likely to be somebody's own writing.
func (c *checkoutScan) ration(files Files, unknown []*File, staged map[string]*gitindex.Entry) []*File {
	room := func(f *File) int64 { return max(f.Stat.Size, leastFile) }
	var untracked []*File
	var total int64
	for i := range files {
		if f := &files[i]; f.Kind == Regular && f.Stat.Size <= MaxFile && staged[f.Path] == nil {
			untracked, total = append(untracked, f), total+room(f)
		}
	}
	if total <= c.limit {
		return unknown
	}
	tracked, heaps, weights := trackedDirs(c.entries), map[*File]string{}, map[string]int64{}
	for _, f := range untracked {
		for heaps[f] = f.Path; !tracked[path.Dir(heaps[f])]; {
			heaps[f] = path.Dir(heaps[f])
		}
		weights[heaps[f]] += room(f)
	}
	slices.SortStableFunc(untracked, func(a, b *File) int {
		return cmp.Or(cmp.Compare(weights[heaps[b]], weights[heaps[a]]), cmp.Compare(b.Stat.Size, a.Stat.Size))
	})
	for ; total > c.limit; untracked = untracked[1:] {
		total -= room(untracked[0])
		untracked[0].leaveOut(Excess)
	}
	return slices.DeleteFunc(unknown, func(f *File) bool { return f.Kind == Excess })
}

func (f *File) leaveOut(kind Kind) { *f = File{Path: f.Path, Kind: kind, Stat: f.Stat, fresh: f.fresh} }

// read identifies a file by its content. One that has vanished gets no kind.
func (c *checkoutScan) read(ctx context.Context, f *File, staged *gitindex.Entry) error {
	if f.Stat.Size > MaxFile && staged != nil && blobs.FileIs(c.path(f.Path), f.Stat.Size, staged.ID) {
		f.ID = staged.ID
		return nil
	}
	content, err := c.contentOf(ctx, f)
	switch {
	case gone(err):
		f.Kind = 0
	case errors.Is(err, errLarge):
		f.leaveOut(Large)
	case errors.Is(err, fs.ErrPermission):
		f.leaveOut(Unreadable)
	case errors.Is(err, sqlite.ErrBusy), err != nil && changed(c.path(f.Path), f.Stat):
		f.leaveOut(Unreadable)
		f.fresh = true
	case err != nil:
		return err
	default:
		f.ID = blobs.Sum(content, c.like)
		old := c.before.All.At(f.Path)
		if f.Own = staged == nil || staged.ID != f.ID; f.Own && (!old.Own || old.ID != f.ID) {
			return c.put(f.ID, content)
		}
	}
	return nil
}

func changed(path string, st fscopy.Stat) bool {
	now, err := fscopy.Lstat(path)
	return err != nil || now.Mode.Type() != st.Mode.Type()
}

var errLarge = errors.New("the file is too large")

func (c *checkoutScan) contentOf(ctx context.Context, f *File) ([]byte, error) {
	path := c.path(f.Path)
	if f.Kind == Symlink {
		target, err := os.Readlink(path)
		return []byte(filepath.ToSlash(target)), err
	}
	content, err := readSmall(path, f.Stat.Size)
	if err != nil || !bytes.HasPrefix(content, []byte("SQLite format 3\x00")) || !sqlite.Is(path) {
		return content, err
	}
	temp, err := scratch.Home(c.repo.Loc.CommonDir).NewTemp()
	if err != nil {
		return nil, err
	}
	defer temp.Close()
	if err := sqlite.Copy(ctx, path, temp.Path("db")); err != nil {
		return nil, err
	}
	return readSmall(temp.Path("db"), f.Stat.Size)
}

// readSmall reads a file that had some size, and may be growing.
func readSmall(path string, size int64) ([]byte, error) {
	if size > MaxFile {
		return nil, errLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err = content.ReadFrom(io.LimitReader(file, MaxFile+1)); content.Len() > MaxFile {
		err = errLarge
	}
	return content.Bytes(), err
}

// wholeRepositories leaves out the git directory of each nested repository that lacks a part.
// Half of one would be corrupt.
func wholeRepositories(files Files) Files {
	broken := map[string]bool{}
	gitDirOf := func(rel string) string {
		if before, _, inside := strings.Cut(rel, "/.git/"); inside {
			return before + "/.git"
		}
		return ""
	}
	for _, f := range files {
		if f.Kind.LeftOut() && gitDirOf(f.Path) != "" {
			broken[gitDirOf(f.Path)] = true
		}
	}
	if len(broken) == 0 {
		return files
	}
	for i := range files {
		if broken[files[i].Path] {
			files[i].leaveOut(Foreign)
		}
	}
	return slices.DeleteFunc(files, func(f File) bool { return broken[gitDirOf(f.Path)] })
}
