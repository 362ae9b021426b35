package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// View is a worktree as seen from a sandbox. It never locks the worktree's index.
type View struct {
	box *Sandbox
	git Git
}

// View returns the worktree at top, whose git directory is gitDir.
func (s *Sandbox) View(top, gitDir string) View {
	g := s.git.WithEnv("GIT_OPTIONAL_LOCKS=0")
	g.Dir = top
	g.WorkTree = top
	g.GitDir = gitDir
	g.Index = ""
	return View{s, g}
}

// PendingFile is a path that "git add --all" and a commit would change.
type PendingFile struct {
	Path      string
	Mode      string // octal; empty if it is deleted, untracked or in conflict
	ID        string // of its content, if that is staged; else the file has it
	Deleted   bool
	Untracked bool
}

// Pending is what is uncommitted in a worktree.
type Pending struct {
	Head   string        // empty if it is unborn
	Files  []PendingFile // never an ignored one, nor one in a nested repository
	Nested []string      // the untracked directories that are repositories of their own
	// Restaged has the files whose staged change may not be what is on disk.
	Restaged []string
}

// Pending returns what is uncommitted.
func (v View) Pending(ctx context.Context, pathspecs ...string) (pending Pending, err error) {
	options := []string{"--no-renames", "--untracked-files=all", "--ignore-submodules=dirty", "--"}
	status, err := v.git.status(ctx, append(options, pathspecs...)...)
	if err != nil {
		return Pending{}, err
	}
	for _, record := range status.records {
		file := PendingFile{Path: record.Path}
		switch {
		case record.kind == untrackedRecord && strings.HasSuffix(record.Path, "/"):
			pending.Nested = append(pending.Nested, strings.TrimSuffix(record.Path, "/"))
			continue
		case record.kind == untrackedRecord:
			file.Untracked = true
		case record.Conflicted:
		case record.File == 'D', record.Index == 'D' && record.File == '.':
			file.Deleted = true
		case record.File == '.':
			file.Mode = record.indexMode
			file.ID = record.indexID
		default:
			file.Mode = record.fileMode
		}
		pending.Files = append(pending.Files, file)
		isStaged := !file.Untracked && !record.Conflicted && record.Index != '.'
		mayDifferOnDisk := record.File != '.' || record.Index == 'D' // the file may be there, untracked
		if isStaged && mayDifferOnDisk {
			pending.Restaged = append(pending.Restaged, record.Path)
		}
	}
	// Status can name HEAD too, but reads it again to compare with. What is committed in
	// between would then be neither in Head nor in Files.
	pending.Head, err = v.git.Resolve(ctx, "HEAD")
	return pending, err
}

// PendingAgain is Pending for a caller who knows that only some paths have changed since an earlier
// answer: neither another file, nor the index, nor HEAD.
func (v View) PendingAgain(ctx context.Context, earlier Pending, changed []string) (Pending, error) {
	var pathspecs []string
	size := 0
	for _, path := range changed {
		pathspecs = append(pathspecs, ":(literal)"+path)
		size += len(pathspecs[len(pathspecs)-1])
	}
	hasNested := len(earlier.Nested) > 0 // of which git tells only as a whole
	if len(changed) == 0 || size > maxArgBytes || hasNested {
		return v.Pending(ctx)
	}
	now, err := v.Pending(ctx, pathspecs...)
	if err != nil {
		return Pending{}, err
	}
	if now.Head != earlier.Head { // a commit has been made just now
		return v.Pending(ctx)
	}
	wasAsked := func(path string) bool {
		return slices.ContainsFunc(changed, func(asked string) bool { return strings.HasPrefix(path+"/", asked+"/") })
	}
	otherFiles := slices.DeleteFunc(slices.Clone(earlier.Files), func(f PendingFile) bool { return wasAsked(f.Path) })
	now.Files = append(now.Files, otherFiles...)
	now.Restaged = append(now.Restaged, slices.DeleteFunc(slices.Clone(earlier.Restaged), wasAsked)...)
	slices.SortStableFunc(now.Files, func(a, b PendingFile) int { return strings.Compare(a.Path, b.Path) })
	slices.Sort(now.Restaged)
	return now, nil
}

// Tree returns the tree that the index would hold without the deleted paths, and
// with the present content of the others. Those may have vanished.
func (v View) Tree(ctx context.Context, deleted, present []string) (string, error) {
	g := v.git
	g.Index = v.box.newPath()
	err := copyWithMtime(filepath.Join(g.GitDir, "index"), g.Index)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // there is no index if nothing was ever added
		return "", err
	}
	if err := g.Files().Unstage(ctx, deleted); err != nil {
		return "", err
	}
	if _, err := g.feed(ctx, join(present, "\x00"), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return g.Files().WriteTree(ctx)
}

// copyWithMtime copies an index. Git distrusts what it knows of files that are as
// new as the index; with a later mtime it would miss an edit made in the instant
// of the last "git add".
func copyWithMtime(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, copyErr := io.Copy(copied, source)
	closeErr := copied.Close()
	timeErr := os.Chtimes(to, info.ModTime(), info.ModTime())
	return errors.Join(copyErr, closeErr, timeErr)
}
