package dirwatch

import (
	"errors"

	"golang.org/x/sys/unix"
)

// unread is an instance of inotify whose events nobody reads.
type unread struct {
	fd     int
	mounts Mounts
	room   int // how many more directories it may watch; editors and build tools need watches too
}

func openUnread() (*unread, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return &unread{fd: fd, mounts: ReadMounts(), room: userLimit() / 4}, nil
}

func (u *unread) add(dir string) error {
	if u.room == 0 {
		return ErrLimit
	}
	u.room--
	if _, isLocal := u.mounts.Under(dir); !isLocal {
		return errors.ErrUnsupported
	}
	// A program that has written through a memory map shows when it lets go of the file.
	const changes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF
	_, err := unix.InotifyAddWatch(u.fd, dir, changes|unix.IN_ONLYDIR|unix.IN_ONESHOT)
	return err
}

// any reports whether there is an event, or there is no telling.
func (u *unread) any() bool {
	bytes, err := unix.IoctlGetInt(u.fd, unix.TIOCINQ)
	return err != nil || bytes != 0
}

func (u *unread) close() { _ = unix.Close(u.fd) }
