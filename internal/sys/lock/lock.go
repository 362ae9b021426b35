// Package lock excludes other processes by means of lock files. The system
// releases a lock when its holder dies, so none is ever stale.
package lock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sapwood/sapwood/internal/sys/access"
	"github.com/sapwood/sapwood/internal/sys/trace"
)

// ErrHeld reports that another holder has the lock.
var ErrHeld = errors.New("held by another process")

// Lock is a held lock.
type Lock struct {
	// File may be handed to a child process, which then holds the lock too
	// should this process die.
	File *os.File

	leave func() // takes it out of the lock order; may be nil
}

// Try takes the lock at path, or fails with ErrHeld. The file's directory must
// exist.
func Try(path string) (*Lock, error) { return try(path, false) }

func try(path string, shared bool) (*Lock, error) {
	for {
		file, err := open(path)
		if err != nil {
			return nil, err
		}
		err = eraseFormerNote(file)
		if err == nil {
			err = tryLock(file, shared)
		}
		if err != nil {
			_ = file.Close()
			return nil, fmt.Errorf("lock %q: %w", path, err)
		}
		// The last holder may have removed the file since it was opened here.
		opened, err := file.Stat()
		if err != nil {
			_ = file.Close()
			return nil, err
		}
		if current, err := os.Stat(path); err == nil && os.SameFile(opened, current) {
			return &Lock{File: file}, nil
		}
		_ = file.Close()
	}
}

// open opens or makes a lock file, which all users of a shared repository can lock.
func open(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	// On a network or FUSE drive, that finds no file if the last holder is deleting it just then.
	for retries := 3; retries > 0 && errors.Is(err, os.ErrNotExist); retries-- {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	}
	if err == nil {
		access.Share(path)
		return file, nil
	}
	// The user who made the file may not have shared it yet. Reading it is enough to lock it.
	if errors.Is(err, os.ErrPermission) {
		if readable, readErr := os.Open(path); readErr == nil {
			return readable, nil
		}
	}
	return nil, err
}

// Wait takes the lock at path, however long that takes, creating its directory
// if needed.
func Wait(ctx context.Context, rank Rank, path string) (*Lock, error) {
	return WaitWhile(ctx, rank, path, func() error { return nil })
}

// WaitWhile is Wait, but calls patient each time that it finds the lock held, and gives up
// with its error.
func WaitWhile(ctx context.Context, rank Rank, path string, patient func() error) (*Lock, error) {
	return wait(ctx, rank, path, false, patient)
}

// Share is Wait for a lock that many may hold at once, unless one holds it by Wait or Try.
func Share(ctx context.Context, rank Rank, path string) (*Lock, error) {
	return wait(ctx, rank, path, true, func() error { return nil })
}

func wait(ctx context.Context, rank Rank, path string, shared bool, patient func() error) (*Lock, error) {
	leave, err := enter(ctx, rank, path)
	if err != nil {
		return nil, err
	}
	l, err := poll(ctx, path, shared, patient)
	if err != nil {
		leave()
		return nil, err
	}
	l.leave = leave
	return l, nil
}

func poll(ctx context.Context, path string, shared bool, patient func() error) (*Lock, error) {
	if err := access.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if l, err := try(path, shared); !errors.Is(err, ErrHeld) {
			return l, err
		}
		if pause == time.Millisecond {
			defer trace.Start(ctx, "wait", "", path)()
		}
		if err := patient(); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-nextRelease(path):
		case <-time.After(pause):
		}
	}
}

// Release lets go. It does nothing the second time, or on nil.
func (l *Lock) Release() {
	if l != nil && l.File != nil {
		unlock(l.File) // closing is not enough if a child's child kept a copy
		_ = l.File.Close()
		announceRelease(l.File.Name())
		l.File = nil
		if l.leave != nil {
			l.leave()
		}
	}
}

// Remove lets go and deletes the file.
func (l *Lock) Remove() {
	if l != nil && l.File != nil {
		path := l.File.Name()
		err := os.Remove(path)
		l.Release()
		if err != nil { // Windows removes only a file that nobody has open
			_ = os.Remove(path)
		}
	}
}
