package lock

import "sync"

// awaited has a channel for each path whose lock a goroutine has waited for. A waiter polls, since the
// holder may be another process. A holder in this process saves the waiter the rest of its pause.
var awaited sync.Map

// nextRelease returns a channel that is closed when this process next lets go of the lock at path.
func nextRelease(path string) <-chan struct{} {
	released, _ := awaited.LoadOrStore(path, make(chan struct{}))
	return released.(chan struct{})
}

func announceRelease(path string) {
	if released, isAwaited := awaited.LoadAndDelete(path); isAwaited {
		close(released.(chan struct{}))
	}
}
