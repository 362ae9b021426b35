package gitdir

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sapwood/sapwood/internal/sys/access"
	"github.com/sapwood/sapwood/internal/sys/pathid"
)

// MainKey is the key of the main checkout.
const MainKey = "main"

// A key is the name of an empty file in this directory. The directory arrives by one rename, so a
// key cannot be half written, and two processes that make a key at once both get the same.
const keyDir = "key"

// Key returns the name by which the history knows the worktree with this git directory, or ""
// if the worktree has no key yet. The key lies in the git directory, so it survives a move, a
// rename, the trash and the loss of the files. A later worktree of the same name gets another key.
func Key(gitDir string) string {
	if !pathid.Exists(filepath.Join(gitDir, "commondir")) {
		return MainKey
	}
	entries, _ := os.ReadDir(State(gitDir, keyDir))
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' {
			return name
		}
	}
	return ""
}

// GiveKey gives a worktree a key unless it has one, and returns the worktree's key. If the given
// key is empty, a random one is made.
func GiveKey(gitDir, key string) (string, error) {
	if own := Key(gitDir); own != "" {
		return own, nil
	}
	if err := access.Mkdir(State(gitDir)); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	draft, err := os.MkdirTemp(State(gitDir), ".sapwood-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	key = cmp.Or(key, strings.ToLower(rand.Text()[:10]))
	err = os.WriteFile(filepath.Join(draft, key), nil, 0o666)
	if err == nil {
		_ = os.Remove(State(gitDir, keyDir)) // only if it is empty
		modeErr := os.Chmod(draft, 0o755)
		renameErr := os.Rename(draft, State(gitDir, keyDir))
		err = errors.Join(modeErr, renameErr)
	}
	// If the rename failed because another process came first, that process's key counts.
	if own := Key(gitDir); own != "" {
		return own, nil
	}
	return "", err
}

// Recognise returns the key and the name of the repository's worktree at top, whose files may
// be missing. The key is "" if there is no such worktree.
func Recognise(commonDir, top string) (key, name string) {
	gitDir := At(commonDir, top)
	if gitDir == "" {
		return "", ""
	}
	key, _ = GiveKey(gitDir, "")
	return key, Name(gitDir, top)
}

// At returns the git directory of the repository's worktree at top, whose files may be missing,
// or "".
func At(commonDir, top string) string {
	if gitDir, err := Of(top); err == nil && pathid.Same(Common(gitDir), commonDir) {
		return gitDir
	}
	all, _ := Registrations(commonDir)
	for _, reg := range all {
		if reg.Top != "" && pathid.Same(reg.Top, top) {
			return reg.GitDir
		}
	}
	return ""
}

// Name returns a worktree's branch, even in the middle of a rebase, else its directory's name.
func Name(gitDir, top string) string {
	branch, _ := Branch(context.Background(), gitDir)
	if branch == "" {
		branch = ReturnsTo(gitDir)
	}
	return cmp.Or(branch, filepath.Base(top))
}

// WithKey returns the worktree that has a key, or two empty strings if git has none on record.
func WithKey(commonDir, key string) (top, gitDir string) {
	if key == MainKey {
		core, _ := ReadCore(context.Background(), commonDir, commonDir)
		top, _ = Main(context.Background(), commonDir, core)
		return top, commonDir
	}
	all, _ := Linked(commonDir)
	for _, gitDir := range all {
		mayHaveKey := pathid.Exists(State(gitDir, keyDir, key)) // which is far quicker to tell
		if !mayHaveKey || Key(gitDir) != key {
			continue
		}
		if top := RegisteredTop(gitDir); top != "" {
			return pathid.Physical(top), gitDir
		}
	}
	return "", ""
}
