package checkout

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/outcome/finding"
	"github.com/sapwood/sapwood/internal/repo/selection"
	"github.com/sapwood/sapwood/internal/sys/pathid"
)

// obstacles lists the files under top that changes would destroy: edited files, and untracked or
// ignored files that lie where something new goes.
func obstacles(top string, changes []git.TreeChange, work []finding.Finding) (blocked []string) {
	leaving := map[string]string{} // by folded path, for file systems that ignore case
	for _, c := range changes {
		if c.New.Mode == "" && !c.Old.IsSubmodule() {
			leaving[c.Path] = c.Path
			if folded := strings.ToLower(c.Path); leaving[folded] == "" {
				leaving[folded] = c.Path
			}
		}
	}
	note := func(rel string) {
		tracked := cmp.Or(leaving[rel], leaving[strings.ToLower(rel)])
		if tracked == "" || !pathid.Same(filepath.Join(top, tracked), filepath.Join(top, rel)) {
			blocked = append(blocked, rel)
		}
	}
	edited := map[string]bool{}
	for _, f := range work {
		edited[f.Path] = true
	}
	absent := selection.Set{}
	for _, c := range changes {
		if c.Old.Mode != "" && !c.Old.IsSubmodule() {
			if edited[c.Path] {
				blocked = append(blocked, c.Path)
			}
		} else if c.New.Mode != "" && !absent.Covers(c.Path) {
			for _, rel := range occupants(top, c.Path, c.New.IsSubmodule(), absent) {
				note(rel)
			}
		}
	}
	blocked = append(blocked, stagedInTheWay(changes, work)...)
	slices.Sort(blocked)
	return slices.Compact(blocked)
}

// stagedInTheWay returns the staged paths that are a parent of a new file, or lie below one. Their
// files may be gone, and git would then drop one of the two entries from the index without a word.
func stagedInTheWay(changes []git.TreeChange, work []finding.Finding) (blocked []string) {
	if !hasKind(work, finding.Staged) {
		return nil
	}
	newFiles := selection.Set{}
	newParents := map[string]bool{}
	for _, c := range changes {
		if c.Old.Mode != "" {
			continue
		}
		if !c.New.IsSubmodule() { // its repository may be there already, with work of its own
			newFiles[c.Path] = true
		}
		for dir := range selection.Parents(c.Path) {
			newParents[dir] = true
		}
	}
	for _, f := range work {
		if f.Kind == finding.Staged && (newParents[f.Path] || newFiles.Covers(path.Dir(f.Path))) {
			blocked = append(blocked, f.Path)
		}
	}
	return blocked
}

// occupants lists what must go for rel to be created under top: a file in place of
// one of its parents, or else all that is at rel, unless a directory may stay. It adds to absent
// the first name on the way that is not there.
func occupants(top, rel string, directory bool, absent selection.Set) (found []string) {
	at := ""
	for name := range strings.SplitSeq(rel, "/") {
		at = path.Join(at, name)
		info, err := os.Lstat(filepath.Join(top, at))
		if err != nil {
			absent[at] = true
			return nil
		}
		if !info.IsDir() {
			return []string{at}
		}
	}
	if directory {
		return nil
	}
	_ = filepath.WalkDir(filepath.Join(top, rel), func(file string, entry fs.DirEntry, err error) error {
		isReadableDir := err == nil && entry.IsDir()
		if !isReadableDir {
			inside, _ := filepath.Rel(top, file)
			found = append(found, filepath.ToSlash(inside))
		}
		return nil
	})
	return found
}

// vacancies lists the places where changes put something new and nothing is now: for each
// added path, the first name on the way that is missing.
func vacancies(top string, changes []git.TreeChange) (vacant []string) {
	for _, c := range changes {
		if c.Old.Mode != "" {
			continue
		}
		for _, at := range append(slices.Collect(selection.Parents(c.Path)), c.Path) {
			if !pathid.Exists(filepath.Join(top, at)) {
				vacant = append(vacant, at)
				break
			}
		}
	}
	return slices.Compact(vacant)
}
