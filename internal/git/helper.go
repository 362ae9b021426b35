package git

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/sapwood/sapwood/internal/sys/trace"
)

// helper is a running git that answers as it reads. It ends with its input if this process is killed.
type helper struct {
	requests io.Writer
	answers  *bufio.Reader
	stop     func()
}

// startHelper returns nil if git cannot be started. configure may be nil.
func startHelper(ctx context.Context, g Git, configure func(*exec.Cmd), args []string) *helper {
	ctx = context.WithoutCancel(ctx) // the helper serves later questions too
	g, err := g.WithEnv("GIT_FLUSH=1").guarded(ctx)
	if err != nil {
		return nil
	}
	if parent := filepath.Dir(g.Dir); filepath.Base(parent) == "worktrees" {
		g.Dir = filepath.Dir(parent) // Windows could not move a worktree's git directory from under it
	}
	cmd := g.command(ctx, args)
	if configure != nil {
		configure(cmd)
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if inErr != nil || outErr != nil {
		return nil
	}
	if err := cmd.Start(); err != nil {
		return nil
	}
	traced := trace.Start(ctx, "git", g.GitDir, args...)
	stop := func() {
		_ = in.Close()
		_ = out.Close()
		_ = cmd.Wait()
		traced()
	}
	return &helper{requests: in, answers: bufio.NewReaderSize(out, 64<<10), stop: stop}
}

// ask sends a request, and has read take the answer. After an error the helper has stopped.
func (h *helper) ask(request string, read func(*bufio.Reader) error) error {
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() { _, _ = io.WriteString(h.requests, request) }) // if it fails, so does the reading
	err := read(h.answers)
	if err != nil {
		h.stop()
	}
	return err
}

// helperPool holds a batch's helpers. Those that were started alike are of one kind, and have one
// key. The zero value is empty.
type helperPool struct {
	mu     sync.Mutex
	idle   map[string][]*helper
	busy   map[string]chan struct{} // has an element for each helper that is answering
	closed bool
}

// maxKinds bounds the gits of a batch that visits many repositories, or worktrees that each need their own.
const maxKinds = 24

// helpersOfAKind is how many questions of one kind are answered at once. Most answers take far less
// time than the start of another git, and the callers need cores too.
func helpersOfAKind() int { return min(max(runtime.NumCPU()/2, 1), 4) }

// ask has a helper answer a request, and reports whether one has. start makes a new helper of the
// kind, or returns nil.
func (p *helperPool) ask(key string, start func() *helper, request string, read func(*bufio.Reader) error) (answered bool) {
	busy := p.busyOf(key)
	busy <- struct{}{}
	defer func() { <-busy }()
	h, isOpen := p.take(key)
	if h == nil && isOpen {
		h = start()
	}
	if h == nil {
		return false
	}
	if err := h.ask(request, read); err != nil {
		return false
	}
	p.put(key, h)
	return true
}

func (p *helperPool) busyOf(key string) chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.busy == nil {
		p.busy = map[string]chan struct{}{}
		p.idle = map[string][]*helper{}
	}
	if p.busy[key] == nil {
		p.busy[key] = make(chan struct{}, helpersOfAKind())
	}
	return p.busy[key]
}

// take returns the idle helper of a kind that has answered last, or nil.
func (p *helperPool) take(key string) (h *helper, isOpen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[key]
	if len(idle) == 0 {
		return nil, !p.closed
	}
	p.idle[key] = idle[:len(idle)-1]
	return idle[len(idle)-1], true
}

func (p *helperPool) put(key string, h *helper) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		h.stop()
		return
	}
	if _, isKnown := p.idle[key]; !isKnown && len(p.idle) >= maxKinds {
		p.stopIdle()
	}
	p.idle[key] = append(p.idle[key], h)
}

// close stops the idle helpers. Any other stops once it has answered.
func (p *helperPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.stopIdle()
}

func (p *helperPool) stopIdle() {
	var stopping sync.WaitGroup
	for _, ofAKind := range p.idle {
		for _, h := range ofAKind {
			stopping.Go(h.stop)
		}
	}
	stopping.Wait()
	clear(p.idle)
}
