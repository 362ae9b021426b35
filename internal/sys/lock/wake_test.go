package lock

import (
	"path/filepath"
	"testing"
)

func TestAReleaseWakesOnlyItsOwnWaiters(t *testing.T) {
	dir := t.TempDir()
	held, err := Try(filepath.Join(dir, "held"))
	if err != nil {
		t.Fatal(err)
	}
	own := nextRelease(filepath.Join(dir, "held"))
	other := nextRelease(filepath.Join(dir, "other"))
	held.Release()
	isClosed := func(c <-chan struct{}) bool {
		select {
		case <-c:
			return true
		default:
			return false
		}
	}
	later := nextRelease(filepath.Join(dir, "held"))
	if !isClosed(own) || isClosed(other) || isClosed(later) {
		t.Errorf("woken: its waiter %t, another lock's %t, a later one %t", isClosed(own), isClosed(other), isClosed(later))
	}
}
