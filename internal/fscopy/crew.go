package fscopy

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// cores is how many workers pay off for work that is bound by the kernel.
// Beyond a few they only queue on the file system's locks.
func cores() int { return min(runtime.GOMAXPROCS(0), 8) }

// crew spreads the directories of a walk over the cores. Most take only microseconds, so its
// workers draw on a backlog: with a goroutine for each, a core is idle a third of the time.
type crew struct {
	group *errgroup.Group
	ctx   context.Context

	mu      sync.Mutex
	backlog []func() error
	idle    int // how many more workers there may be
}

// run does a task, and all that are added meanwhile. It stops at the first error.
func (c *crew) run(ctx context.Context, first func() error) error {
	c.group, c.ctx = errgroup.WithContext(ctx)
	c.idle = cores()
	c.add(first)
	if err := c.group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// add may be called by a task.
func (c *crew) add(task func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.backlog = append(c.backlog, task); c.idle > 0 {
		c.idle--
		c.group.Go(c.work)
	}
}

func (c *crew) work() error {
	for task := c.next(); task != nil; task = c.next() {
		if err := task(); err != nil {
			return err
		}
	}
	return nil
}

// next returns the newest task, which keeps the backlog short. If it returns nil, the worker ends.
func (c *crew) next() (task func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.backlog) - 1
	if last < 0 || c.ctx.Err() != nil {
		c.idle++
		return nil
	}
	task, c.backlog = c.backlog[last], c.backlog[:last]
	return task
}

// inChunks calls do for 0..n-1, on several cores if n is large, so that one
// huge directory does not hold up a scan.
func inChunks(n int, do func(i int) error) error {
	const chunk = 1024
	var next atomic.Int64
	errs := make([]error, min(cores(), n/chunk+1))
	work := func(worker int) {
		for errs[worker] == nil {
			start := int(next.Add(chunk)) - chunk
			if start >= n {
				return
			}
			for i := start; i < min(start+chunk, n) && errs[worker] == nil; i++ {
				errs[worker] = do(i)
			}
		}
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < len(errs); worker++ {
		helpers.Go(func() { work(worker) })
	}
	work(0)
	helpers.Wait()
	return cmp.Or(errs...)
}
