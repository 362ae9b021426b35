package watched

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/git/guard"
	"github.com/sapwood/sapwood/internal/repo/scratch"
	"github.com/sapwood/sapwood/internal/sys/fscopy"
	"github.com/sapwood/sapwood/internal/sys/statefile"
)

// Stamp stands for all that decides what git says of a worktree's files: those that it does not
// ignore, the index, HEAD and git's settings but the branches'. Take it before looking. A later
// stamp that is the same, in any process, means that looking again would find the same. It is ""
// if that cannot be told.
func (a *Answer) Stamp(ctx context.Context, c gitdir.Checkout) string {
	state := a.State(ctx, c)
	if state.Rules == "" {
		return ""
	}
	return fmt.Sprint(state.Rules, "-", state.Count)
}

// State is a stamp in its two parts, for a caller that can look at single files.
type State struct {
	// Rules stands for all but the changes to single files: the directories, the ignore rules and
	// attributes, the index, HEAD and git's settings. It is "" if that cannot be told.
	Rules string
	Count uint64 // of the last change to a file that git does not ignore

	changes     []Change // to those files, after forgotten
	forgotten   uint64
	ignoresCase bool
}

// State returns the parts of [Answer.Stamp].
func (a *Answer) State(ctx context.Context, c gitdir.Checkout) State {
	state, _ := a.state(ctx, c) // whatever the reason, the caller looks for itself
	return state
}

// ChangedSince returns the files that have changed since an earlier state, which had the same Rules and
// the given Count. known is false if the files cannot be named as git names them.
func (s State) ChangedSince(count uint64) (files []string, known bool) {
	if count == s.Count {
		return nil, true
	}
	if count < s.forgotten || count > s.Count || s.ignoresCase {
		return nil, false
	}
	for _, change := range s.changes {
		if change.Count > count {
			files = append(files, string(change.Path))
		}
	}
	return files, true
}

func (a *Answer) state(ctx context.Context, c gitdir.Checkout) (State, error) {
	report := a.Report(c.Top)
	if report.Mark.Record == "" {
		return State{}, errUnwatched
	}
	shared := a.settings()
	if shared == nil {
		return State{}, errUnfollowed
	}
	settings, err := shared.of(ctx, c.GitDir)
	if err != nil {
		return State{}, err
	}
	files, err := gitFiles(c, settings)
	if err != nil {
		return State{}, err
	}
	stats, err := statsOf(files)
	if err != nil {
		return State{}, err
	}
	rules := scratch.Key(fmt.Sprintln(report.Mark.Record, report.Reshaped, settings.digest, guard.Untrusted(c.GitDir), stats))
	verdicts, err := judge(ctx, c, report, rules)
	if err != nil {
		return State{}, err
	}
	for _, dir := range report.Unwatched {
		if !verdicts.hides(c.Top, string(dir)) {
			return State{}, errUnwatched
		}
	}
	state := State{Rules: rules, Count: report.Forgotten, forgotten: report.Forgotten, ignoresCase: settings.ignoresCase}
	for _, change := range report.Changes {
		// Where case is ignored, an event may spell a tracked file's name in another way than the index.
		if verdicts[string(change.Path)] != ignored || settings.ignoresCase {
			state.changes = append(state.changes, change)
			state.Count = change.Count
		}
	}
	return state, nil
}

// SettingsStamp is Stamp for a result that depends on no worktree: it stands for all that decides how
// git compares and merges given commits. It is "" if no worktree is watched, and in a partial clone,
// where that also depends on what can be fetched.
func (a *Answer) SettingsStamp() string {
	if len(a.reports) == 0 {
		return ""
	}
	s := a.settings()
	if s == nil || s.mayFetch {
		return ""
	}
	return s.digest
}

// sharedFiles returns the files of the common directory that bear on what git says of any commit or worktree.
func sharedFiles(commonDir string) (files []string) {
	for _, name := range []string{"info/exclude", "info/attributes", "info/grafts", "shallow", "packed-refs", "refs/replace", "reftable/tables.list"} {
		files = append(files, commonDir+"/"+name)
	}
	return files
}

var (
	errUnwatched = errors.New("git looks into a directory that is not watched")
	errTooNew    = errors.New("a file could change again and keep its times")
)

// gitFiles returns the files that bear on what git says of a worktree, and that are not watched.
func gitFiles(c gitdir.Checkout, s *settings) ([]string, error) {
	common := s.git.GitDir
	var files []string
	for _, name := range []string{"HEAD", "index", "info/sparse-checkout", "reftable/tables.list"} {
		files = append(files, c.GitDir+"/"+name)
	}
	for _, file := range s.files {
		if !filepath.IsAbs(file) {
			file = c.Top + "/" + file
		}
		files = append(files, file)
	}
	// With a reftable HEAD names no real branch, and the tables stand for all refs.
	for ref := c.GitDir + "/HEAD"; len(files) < maxGitFiles; {
		content, _ := statefile.ReadFile(ref) // a branch that is packed or unborn has no file
		target, isSymbolic := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: ")
		if !isSymbolic {
			return files, nil
		}
		if !strings.HasPrefix(target, git.Heads) {
			break
		}
		ref = common + "/" + target
		files = append(files, ref)
	}
	return nil, errUnfollowed
}

// maxGitFiles ends a loop of symbolic refs.
const maxGitFiles = 100

// statsOf returns a text that changes with any of some files. It follows links, as git does.
func statsOf(files []string) (string, error) {
	var text []byte
	for _, file := range files {
		st, err := fscopy.Lstat(file)
		if err == nil && st.Mode&os.ModeSymlink != 0 {
			target, _ := filepath.EvalSymlinks(file) // without one, the file is missing
			st, err = fscopy.Lstat(target)
		}
		if err != nil { // git goes without it too
			continue
		}
		if st.IsUnsettled(time.Now()) {
			return "", errTooNew
		}
		text = fmt.Appendln(text, file, uint32(st.Mode), st.Size, st.Mtime, st.Ctime, st.Inode)
	}
	return string(text), nil
}
