package overlap

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/repo/activity"
	"github.com/sapwood/sapwood/internal/sys/pathid"
	"github.com/sapwood/sapwood/internal/sys/statefile"
)

// ownWork is a worktree's own work, for comparing with what the user has seen of that work.
type ownWork struct {
	box         *git.Sandbox
	top, gitDir string
	span        git.Span
	files       map[string]git.Difference // that span changes
}

func (c *Comparison) ownWork(ctx context.Context, top, gitDir string, span git.Span) (ownWork, error) {
	own, known := c.log[span]
	if !known {
		log, err := c.readChanges(ctx, []git.Span{span})
		if err != nil {
			return ownWork{}, err
		}
		own = log[span]
	}
	return ownWork{box: c.box, top: top, gitDir: gitDir, span: span, files: own.files}, own.err
}

// asSeen returns a commit that has the changes which the user has looked at, made again where the
// work starts now. So the way from that commit to the work is what is unread, and has nothing of
// what the base has gained. A change that cannot be made again counts as unread.
func (w ownWork) asSeen(ctx context.Context) (string, error) {
	seen := w.followBaseRenames(activity.LoadSeen(w.gitDir).Files)
	if len(seen) == 0 || w.span.To == "" {
		return w.span.From, nil
	}
	atStart, err := w.idsAtStart(ctx, seen)
	if err != nil {
		return "", err
	}
	draft := &git.Draft{Parents: strings.Fields(w.span.From)}
	if w.span.From == "" {
		draft.Tree = git.EmptyTree(w.span.To)
	}
	for i, f := range seen {
		if err := w.makeAgain(ctx, draft, f, atStart[i]); err != nil {
			return "", err
		}
	}
	err = w.box.Commit(ctx, []*git.Draft{draft})
	return draft.ID, err
}

// followBaseRenames gives a change the path to which the base has since moved its file.
func (w ownWork) followBaseRenames(seen []activity.SeenFile) []activity.SeenFile {
	wasSeen := map[string]bool{}
	for _, f := range seen {
		wasSeen[string(f.Path)] = true
	}
	unseenByOldID := map[string]string{}
	for path, d := range w.files {
		if !wasSeen[path] && d.Old.ID != "" {
			unseenByOldID[d.Old.ID] = path
		}
	}
	for i, f := range seen {
		moved := unseenByOldID[f.Old.ID]
		if moved != "" && !pathid.Exists(filepath.Join(w.top, string(f.Path))) && f.New.ID != "" {
			seen[i].Path = statefile.Bytes(moved)
			seen[i].From = ""
		}
	}
	return seen
}

// idsAtStart returns, for each seen file, the ID that its old version has where the work starts now.
// That is empty if there is no such file.
func (w ownWork) idsAtStart(ctx context.Context, seen []activity.SeenFile) ([]string, error) {
	ids := make([]string, len(seen))
	var names []string
	var asked []int
	for i, f := range seen {
		path := string(cmp.Or(f.From, f.Path))
		d, isOwn := w.files[path]
		switch {
		case isOwn:
			ids[i] = d.Old.ID
		case w.span.From == "":
		case strings.Contains(path, "\n") || git.TreeEntry(f.Old).IsSubmodule(): // cat-file cannot be asked
			ids[i] = f.Old.ID
		default:
			names = append(names, w.span.From+":"+path)
			asked = append(asked, i)
		}
	}
	objects, err := w.box.Objects(ctx, names)
	if err != nil {
		return nil, err
	}
	for n, i := range asked {
		ids[i] = objects[n].ID
	}
	return ids, nil
}

// makeAgain adds a seen change to a draft. atStart is as from idsAtStart.
func (w ownWork) makeAgain(ctx context.Context, draft *git.Draft, f activity.SeenFile, atStart string) error {
	path := string(f.Path)
	now, isOwn := w.files[path]
	baseHasChanged := atStart != f.Old.ID
	if !isOwn {
		// A diff would show all of a secret as deleted.
		isIgnoredNow := (f.Old.ID == "" || f.From != "") && pathid.Exists(filepath.Join(w.top, path))
		if baseHasChanged || isIgnoredNow {
			return nil
		}
	}
	file := git.DraftFile{Path: path, Mode: f.New.Mode}
	if f.Old.Mode == f.New.Mode { // any other mode is the base's doing
		file.Mode = cmp.Or(now.Old.Mode, file.Mode)
	}
	switch {
	case f.New.ID == "":
		draft.Deleted = append(draft.Deleted, path)
		return nil
	case f.New.ID == now.New.ID || git.TreeEntry(f.New).IsSubmodule():
		file.ID = f.New.ID
		draft.Files = append(draft.Files, file)
		return nil
	}
	content, known := activity.SeenContent(w.gitDir, f.New)
	if known && baseHasChanged {
		var err error
		content, known, err = w.mergeWithBase(ctx, f, content, atStart)
		if err != nil {
			return err
		}
	}
	if known {
		file.Content = content
		draft.Files = append(draft.Files, file)
	}
	return nil
}

// mergeWithBase returns the content that was seen, with what the base has since done to the file.
// It reports false if the two conflict, or a version is missing.
func (w ownWork) mergeWithBase(ctx context.Context, f activity.SeenFile, seen, atStart string) (merged string, ok bool, err error) {
	old, known := activity.SeenContent(w.gitDir, f.Old)
	if !known || atStart == "" {
		return "", false, nil
	}
	versions := map[string]string{"seen": seen, "old": old}
	err = w.box.ReadBlobs(ctx, []string{atStart}, func(_ int, _ int64, blob io.Reader) error {
		content, err := io.ReadAll(blob)
		versions["base"] = string(content)
		return err
	})
	if err != nil {
		return "", false, err
	}
	dir, err := os.MkdirTemp("", "sapwood-seen-")
	if err != nil {
		return "", false, err
	}
	defer os.RemoveAll(dir)
	for name, content := range versions {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return "", false, err
		}
	}
	ok, err = git.At(dir).Files().MergeFile(ctx, "seen", "old", "base")
	if !ok {
		return "", false, err
	}
	content, err := os.ReadFile(filepath.Join(dir, "seen"))
	return string(content), err == nil, err
}

// markSeen records that the user has looked at the files of the work that pathspecs match, or at
// all. shown is the span of the patch that they saw.
func (w ownWork) markSeen(ctx context.Context, shown git.Span, pathspecs []string) error {
	view := w.box.View(w.top, w.gitDir)
	own, err := statsOf(ctx, view, w.span, pathspecs)
	if err != nil {
		return err
	}
	var files []activity.SeenFile
	for _, stat := range own {
		d := w.files[stat.Path]
		f := activity.SeenFile{Path: statefile.Bytes(stat.Path), Old: activity.Version(d.Old), New: activity.Version(d.New)}
		if stat.From != "" {
			f.From = statefile.Bytes(stat.From)
			f.Old = activity.Version(w.files[stat.From].Old)
			files = append(files, activity.SeenFile{Path: f.From, Old: f.Old})
		}
		files = append(files, f)
	}
	if len(pathspecs) == 0 {
		return activity.AddSeen(ctx, w.gitDir, w.box, files, func(string) bool { return true })
	}
	// The patch also has the files whose change was taken back.
	inPatch, err := statsOf(ctx, view, shown, pathspecs)
	if err != nil {
		return err
	}
	looked := map[string]bool{}
	for _, stat := range slices.Concat(own, inPatch) {
		looked[stat.Path] = true
		looked[stat.From] = true
	}
	return activity.AddSeen(ctx, w.gitDir, w.box, files, func(path string) bool { return looked[path] })
}

// statsOf is [git.View.Stats] for a span whose ends may be alike, or empty for no commit.
func statsOf(ctx context.Context, view git.View, span git.Span, pathspecs []string) ([]git.FileStat, error) {
	if span.From == span.To {
		return nil, nil
	}
	return view.Stats(ctx, betweenTrees(span), pathspecs)
}

// betweenTrees puts the empty tree at an end of a span that has no commit.
func betweenTrees(span git.Span) git.Span {
	nothing := git.EmptyTree(cmp.Or(span.From, span.To))
	return git.Span{From: cmp.Or(span.From, nothing), To: cmp.Or(span.To, nothing)}
}
