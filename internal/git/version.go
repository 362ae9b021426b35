package git

import (
	"context"
	"errors"
	"fmt"
)

// ErrMissing reports that no git is on the PATH.
var ErrMissing = errors.New("git is not on the PATH; install git 2.36 or later")

// ErrTooOld reports a git older than the oldest that sapwood works with.
var ErrTooOld = errors.New("install git 2.36 or later")

// Version is a release of git.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// AtLeast reports whether v is the given release or a later one.
func (v Version) AtLeast(major, minor int) bool {
	return v.Major > major || v.Major == major && v.Minor >= minor
}

// InstalledVersion asks the git on the PATH for its version.
func InstalledVersion(ctx context.Context) (Version, error) {
	out, err := Git{}.value(ctx, "version")
	if err != nil {
		return Version{}, err
	}
	var v Version
	if _, err := fmt.Sscanf(out, "git version %d.%d", &v.Major, &v.Minor); err != nil {
		return Version{}, fmt.Errorf("read git's version from %q: %w", out, err)
	}
	return v, nil
}

// CheckVersion fails if git is missing or too old.
func CheckVersion(ctx context.Context) error {
	v, err := InstalledVersion(ctx)
	if err != nil {
		return err
	}
	return v.Check()
}

// Check fails if v is too old for sapwood.
func (v Version) Check() error {
	if !v.AtLeast(2, 36) {
		return fmt.Errorf("git %s is too old; %w", v, ErrTooOld)
	}
	return nil
}
