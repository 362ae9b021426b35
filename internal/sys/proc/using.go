package proc

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/sys/pathid"
)

// Process is a running process.
type Process struct {
	PID      int
	Name     string
	Ancestor bool // it started this process, directly or not
}

func (p Process) String() string { return fmt.Sprintf("%s (process %d)", p.Name, p.PID) }

// entry is a row of the system's process table. Windows tells only the first three fields.
type entry struct {
	parent     int
	name       string
	started    int64 // in the system's own unit
	group      int   // its process group
	foreground int   // the process group that has its terminal; not positive if it has none
	forked     bool  // it still runs its parent's program
	running    bool  // it is not waiting for anything; only Linux tells
}

// Using returns, for each directory, the other processes whose working
// directory, program, open or mapped files are inside it, by ascending PID. It sees only
// the processes that the user may inspect, and leaves out sapwood's lasting jobs and their children,
// and its supervisors.
// If the system does not tell, the error is an [UnsureError].
//
// On Windows it finds none: there, the system itself refuses to move or delete
// a directory that is in use.
func Using(dirs ...string) ([][]Process, error) {
	s, err := snapshotFor(dirs...)
	if err != nil {
		return nil, err
	}
	return s.users(dirs, false), nil
}

// Work is what goes on in a directory.
type Work struct {
	Processes []Process
	Ports     []int // that they listen on, ascending
}

// Survey is [Using] for a display. It leaves out this process's ancestors, descendants and
// pipeline, and sapwood's background jobs. Where one directory lies in another, a path counts for
// the inner one alone.
func Survey(dirs ...string) ([]Work, error) {
	s, err := takeSnapshot()
	if err != nil {
		return nil, err
	}
	found := make([]Work, len(dirs))
	for _, pid := range append(descendants(s.all, os.Getpid()), s.pipeline(os.Getpid())...) {
		delete(s.paths, pid)
	}
	for i, users := range s.users(dirs, true) {
		w := &found[i]
		w.Processes = slices.DeleteFunc(users, func(p Process) bool { return p.Ancestor || serves(p.PID, s.all, isBackgroundJob) })
		for _, p := range w.Processes {
			w.Ports = append(w.Ports, s.ports(p.PID)...)
		}
		slices.Sort(w.Ports)
		w.Ports = slices.Compact(w.Ports)
	}
	return found, nil
}

func (s snapshot) users(dirs []string, innermost bool) [][]Process {
	ancestors := map[int]bool{}
	for pid := os.Getppid(); pid > 0 && !ancestors[pid]; pid = s.all[pid].parent {
		ancestors[pid] = true
	}
	wanted := newPlaces(dirs)
	users := make([][]Process, len(dirs))
	for _, pid := range slices.Sorted(maps.Keys(s.paths)) {
		row, alive := s.all[pid]
		if !alive || pid == os.Getpid() {
			continue
		}
		used := map[int]bool{}
		for _, path := range s.paths[pid] {
			for _, i := range wanted.holding(path, innermost) {
				used[i] = true
			}
		}
		if len(used) > 0 && (serves(pid, s.all, isLastingJob) || isSupervisor(pid)) {
			continue
		}
		for i := range used {
			users[i] = append(users[i], Process{pid, row.name, ancestors[pid]})
		}
	}
	return users
}

// places finds paths however they are spelled. Where case is ignored, the system may report a
// directory as it is on the disk, or as anyone has typed it.
type places struct {
	paths    []string
	byFolded map[string][]int
}

func newPlaces(paths []string) places {
	p := places{byFolded: map[string][]int{}}
	for i, path := range paths {
		path = pathid.Physical(path)
		folded := pathid.Fold(path)
		p.paths = append(p.paths, path)
		p.byFolded[folded] = append(p.byFolded[folded], i)
	}
	return p
}

// holding returns the indexes of the places that are path or one of its parents.
func (p places) holding(path string, innermost bool) (found []int) {
	const separator = filepath.Separator
	// Folding may change the length of a name, so both spellings are shortened in step.
	folded := pathid.Fold(path)
	for strings.ContainsRune(path, separator) {
		for _, i := range p.byFolded[folded] {
			if pathid.Same(p.paths[i], path) {
				found = append(found, i)
			}
		}
		if innermost && len(found) > 0 {
			break
		}
		path = path[:strings.LastIndexByte(path, separator)]
		folded = folded[:strings.LastIndexByte(folded, separator)]
	}
	return found
}

// family returns a process and its descendants, parents first.
func family(pid int) []int { return descendants(table(), pid) }

func descendants(all map[int]entry, pid int) []int {
	members := []int{pid}
	for i := 0; i < len(members); i++ {
		for child, row := range all {
			if row.parent == members[i] && !slices.Contains(members, child) {
				members = append(members, child)
			}
		}
	}
	return members
}
