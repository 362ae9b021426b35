package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/sapwood/sapwood/internal/git/gitindex"
	"github.com/sapwood/sapwood/internal/repo/selection"
	"github.com/sapwood/sapwood/internal/sys/fscopy"
)

// Kind is what is at a path. The values are stored.
type Kind byte

// The kinds that a checkpoint holds.
const (
	Regular   Kind = 'f'
	Symlink   Kind = 'l'
	Directory Kind = 'd'
	Smudged   Kind = 'g' // a file that Git LFS writes from the pointer that is its ID
	Submodule Kind = 's' // it is a checkout of its own
)

// The kinds that a checkpoint only names.
const (
	Dependency Kind = 'D'
	Ignored    Kind = 'I' // a cache or build output; its tracked and included files are held all the same
	Large      Kind = 'L' // alone it is past the budget
	Excess     Kind = 'E' // a file or directory for which the budget has no room left
	Foreign    Kind = 'W' // another worktree, or a repository that cannot be kept whole
	Unreadable Kind = 'U'
)

const (
	deleted   Kind = '-' // in a listing, a path of the index that has no file
	transient Kind = '.' // never listed: a socket, or a file beside a database
)

// LeftOut reports whether a checkpoint only names what is of this kind.
func (k Kind) LeftOut() bool { return 'A' <= k && k <= 'Z' }

// MayBeWork reports whether what is left out for this reason may be impossible to make again.
func (k Kind) MayBeWork() bool { return k == Large || k == Excess || k == Unreadable }

// HasContent reports whether a file of this kind has an ID.
func (k Kind) HasContent() bool { return k == Regular || k == Symlink || k == Smudged }

// File is one path of a checkout.
type File struct {
	Path string // slash-separated, from the checkout's top
	Kind Kind
	Perm fs.FileMode
	ID   string
	Own  bool // the content is in the store; else the index has it

	// Stat is as it was just before the content was read. A stored checkpoint has none.
	Stat  fscopy.Stat
	fresh bool // it changed so recently that another change may leave the same stat
	role  role
}

// ChangeTime returns when a file of a snapshot last changed in any way.
func (f File) ChangeTime() time.Time { return time.Unix(0, changeTime(f.Stat)) }

// Equal reports whether two files are the same to the user.
func (f File) Equal(other File) bool {
	return f.Kind == other.Kind && f.Perm == other.Perm && f.ID == other.ID
}

// Files is the paths of a checkout, sorted, directories included.
type Files []File

// search returns where a path is, or would be.
func (files Files) search(rel string) (i int, found bool) {
	i = sort.Search(len(files), func(i int) bool { return files[i].Path >= rel })
	return i, i < len(files) && files[i].Path == rel
}

// At returns the file at a path, or a zero one.
func (files Files) At(rel string) File {
	if i, found := files.search(rel); found {
		return files[i]
	}
	return File{}
}

// Below returns the paths inside a directory, at any depth.
func (files Files) Below(dir string) Files {
	start, _ := files.search(dir + "/")
	end, _ := files.search(dir + "0") // "0" follows "/"
	return files[start:end]
}

// in returns the entries of a directory, which is "" for the top.
func (files Files) in(dir string) []*File {
	nameAt := 0
	if dir != "" {
		files = files.Below(dir)
		nameAt = len(dir) + 1
	}
	var entries []*File
	for len(files) > 0 {
		rel := files[0].Path
		if slash := strings.IndexByte(rel[nameAt:], '/'); slash >= 0 {
			prefix := rel[:nameAt+slash+1]
			deeper := sort.Search(len(files), func(i int) bool { return !strings.HasPrefix(files[i].Path, prefix) })
			files = files[deeper:]
			continue
		}
		entries = append(entries, &files[0])
		files = files[1:]
	}
	return entries
}

// LeftOutAt returns the outermost path at or above rel that is left out, or a zero file.
func (files Files) LeftOutAt(rel string) File {
	for at := range selection.Parents(rel + "/") {
		if f := files.At(at); f.Kind.LeftOut() {
			return f
		}
	}
	return File{}
}

// Compare calls differ, in order, for each path that is not the same in two checkouts. Where
// one has nothing, the file is zero but for its path.
func Compare(a, b Files, differ func(a, b File)) {
	for len(a) > 0 || len(b) > 0 {
		var x, y File
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Path < b[0].Path:
			x = a[0]
			y.Path = x.Path
			a = a[1:]
		case len(a) == 0 || b[0].Path < a[0].Path:
			y = b[0]
			x.Path = y.Path
			b = b[1:]
		default:
			x = a[0]
			y = b[0]
			a = a[1:]
			b = b[1:]
		}
		if x.Kind == transient {
			x = File{Path: x.Path}
		}
		if y.Kind == transient {
			y = File{Path: y.Path}
		}
		if !x.Equal(y) {
			differ(x, y)
		}
	}
}

func (files Files) sort() {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// checkedOut returns what a checkout of an index holds, if plain files get some permissions.
func checkedOut(index []gitindex.Entry, perm fs.FileMode) Files {
	files := make(Files, 0, len(index)+len(index)/4)
	searchable := perm | perm&0o444>>2
	previous := ""
	for _, e := range index {
		if !e.CheckedOut || e.Mode == gitlink {
			continue
		}
		for dir := range newParents(previous, e.Path) {
			at, _ := files.search(dir) // an index has "a.txt" before "a/b"
			files = slices.Insert(files, at, File{Path: dir, Kind: Directory, Perm: searchable})
		}
		previous = e.Path
		switch {
		case e.Mode == symlinkMode:
			files = append(files, File{Path: e.Path, Kind: Symlink, ID: e.ID})
		case e.Mode&0o100 != 0:
			files = append(files, File{Path: e.Path, Kind: Regular, Perm: searchable, ID: e.ID})
		default:
			files = append(files, File{Path: e.Path, Kind: Regular, Perm: perm, ID: e.ID})
		}
	}
	return files
}

// newParents yields, outermost first, the directories above a path that are not above the previous
// path too. For sorted paths, that yields each directory once.
func newParents(previous, rel string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := range selection.Parents(rel) {
			isShared := strings.HasPrefix(previous, rel[:len(dir)+1])
			if !isShared && !yield(dir) {
				return
			}
		}
	}
}

// Modes of index entries.
const (
	symlinkMode = 0o120000
	gitlink     = 0o160000
)

// usualPerm returns the permissions that most of the files have that are not executable.
func usualPerm(files Files) fs.FileMode {
	var counts [0o1000]int
	usual := fs.FileMode(0o644)
	for _, f := range files {
		if f.Kind == Regular && f.Perm&0o100 == 0 {
			counts[f.Perm]++
			if counts[f.Perm] > counts[usual] {
				usual = f.Perm
			}
		}
	}
	return usual
}

// listing is a checkout's files as they are stored: only where they differ from a checkout of its
// index.
type listing struct {
	usual       fs.FileMode // the permissions of the plain files that it does not name
	differences Files
}

func listingOf(files Files, index []gitindex.Entry) listing {
	l := listing{usual: usualPerm(files)}
	Compare(checkedOut(index, l.usual), files, func(_, f File) {
		if f.Kind == 0 {
			f.Kind = deleted
		}
		l.differences = append(l.differences, f)
	})
	return l
}

// encode returns records that end in NUL. The first is the usual permissions. Each of the others
// is "KIND PERMISSIONS OWN ID PATH".
func (l listing) encode() []byte {
	text := fmt.Appendf(nil, "%o\x00", l.usual)
	for _, f := range l.differences {
		text = fmt.Appendf(text, "%c %o %t %s %s\x00", f.Kind, f.Perm, f.Own, f.ID, f.Path)
	}
	return text
}

var errListing = errors.New("a listing of files is damaged")

func parseListing(text []byte) (listing, error) {
	var differences Files
	records := strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
	perm, err := strconv.ParseUint(records[0], 8, 9)
	if err != nil {
		return listing{}, errListing
	}
	for _, record := range records[1:] {
		f := strings.SplitN(record, " ", 5)
		if len(f) < 5 || len(f[0]) != 1 {
			return listing{}, errListing
		}
		filePerm, err := strconv.ParseUint(f[1], 8, 9)
		if err != nil {
			return listing{}, errListing
		}
		if !filepath.IsLocal(f[4]) {
			return listing{}, errListing
		}
		differences = append(differences, File{Path: f[4], Kind: Kind(f[0][0]), Perm: fs.FileMode(filePerm), Own: f[2] == "true", ID: f[3]})
	}
	return listing{fs.FileMode(perm), differences}, nil
}

// decodeListing returns all the files that an encoded listing and its index stand for.
func decodeListing(text []byte, index []gitindex.Entry) (Files, error) {
	l, err := parseListing(text)
	return l.files(index), err
}

// files returns all the files that the listing and its index stand for.
func (l listing) files(index []gitindex.Entry) Files {
	byPath := make(map[string]File, len(index))
	for _, f := range slices.Concat(checkedOut(index, l.usual), l.differences) {
		if f.Kind == deleted {
			delete(byPath, f.Path)
		} else {
			byPath[f.Path] = f
		}
	}
	files := Files(slices.Collect(maps.Values(byPath)))
	files.sort()
	return files
}
