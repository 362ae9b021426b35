package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// BackgroundCommand and the name of a job are the last two words of that job's command line.
const BackgroundCommand = "__background"

// The jobs that last.
const (
	WatchJob  = "watch"
	ExpireJob = "expire"
)

// PollVariable makes a watcher on Linux poll as it does elsewhere, if it is "true" or "1".
const PollVariable = "SAPWOOD_POLL"

// StartLasting has a sapwood program do a job, such as [WatchJob], for the repository at commonDir, and
// does not wait for it. The channel is closed when that process has ended.
//
// The job may run for weeks, so it gets its own session and none of this process's streams,
// locks or working directory, and of the environment only what a watcher needs.
func StartLasting(program, commonDir, job string) (<-chan struct{}, error) {
	cmd := exec.Command(program, "-C", commonDir, BackgroundCommand, job)
	cmd.Dir = filepath.VolumeName(program) + string(filepath.Separator)
	cmd.Env = watcherEnviron(os.Environ())
	return startDetached(cmd)
}

// watcherVariables say where git, the user's settings and temporary files are, and how
// the notify hook reaches the desktop.
var watcherVariables = strings.Fields(`PATH HOME USER LOGNAME SUDO_UID TMPDIR TZ LANG LC_ALL LC_CTYPE
	XDG_CONFIG_HOME XDG_STATE_HOME LD_LIBRARY_PATH DEVELOPER_DIR GOCOVERDIR
	GIT_EXEC_PATH GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_ATTR_NOSYSTEM
	DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS TMUX_TMPDIR
	SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA TEMP TMP
	` + PollVariable)

// watcherGitSettings are those that a watcher keeps of git's settings in the environment. Others
// may hold a token, as http.extraHeader does.
var watcherGitSettings = []string{"safe.directory", "safe.barerepository", "core.excludesfile", "core.attributesfile"}

func watcherEnviron(environ []string) []string {
	var kept []string
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
		if slices.Contains(watcherVariables, strings.ToUpper(name)) { // Windows ignores the case
			kept = append(kept, entry)
		}
	}
	given, _ := strconv.Atoi(values["GIT_CONFIG_COUNT"]) // git has refused a bad one already
	count := 0
	for i := range min(given, len(environ)) {
		key := values[fmt.Sprint("GIT_CONFIG_KEY_", i)]
		if slices.Contains(watcherGitSettings, strings.ToLower(key)) {
			value := values[fmt.Sprint("GIT_CONFIG_VALUE_", i)]
			kept = append(kept, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
			count++
		}
	}
	return append(kept, fmt.Sprint("GIT_CONFIG_COUNT=", count))
}

// backgroundJob returns the job of sapwood's that a process runs, or "" if it runs none.
func backgroundJob(pid int) string {
	args, _ := arguments(pid) // without them, it is none
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "" })
	if len(args) > 2 && args[len(args)-2] == BackgroundCommand {
		return args[len(args)-1]
	}
	return ""
}

func isWatcher(pid int) bool { return backgroundJob(pid) == WatchJob }

// isLastingJob reports whether a process is a watcher, or waits in a watcher's place. Its lock lies in
// the git directory, but it is not at work in the checkout around that.
func isLastingJob(pid int) bool {
	job := backgroundJob(pid)
	return job == WatchJob || job == ExpireJob
}

// SupervisorCommand is the first argument of the sapwood that runs a background command of the user's.
const SupervisorCommand = "__supervise"

// isSupervisor reports whether a process is such a sapwood. Its log lies in the git directory, but it
// is not at work in the checkout around that.
func isSupervisor(pid int) bool {
	args, _ := arguments(pid) // without them, it is none
	return len(args) > 1 && args[1] == SupervisorCommand
}

func isBackgroundJob(pid int) bool { return backgroundJob(pid) != "" }

// serves reports whether a process is of some kind, or was started by one that is.
func serves(pid int, all map[int]entry, isOfKind func(pid int) bool) bool {
	for seen := map[int]bool{}; pid > 1 && !seen[pid]; pid = all[pid].parent {
		if isOfKind(pid) {
			return true
		}
		seen[pid] = true
	}
	return false
}

// StopWatchers tells the other watchers that have a file open to end. On Windows it finds none.
func StopWatchers(file string) error {
	held, err := readHoldings()
	if err != nil {
		return err
	}
	wanted := newPlaces([]string{file})
	isFile := func(path string) bool { return len(wanted.holding(path, true)) > 0 }
	for pid, paths := range held.paths {
		if pid != os.Getpid() && slices.ContainsFunc(paths, isFile) && isWatcher(pid) {
			terminate(pid)
		}
	}
	return nil
}

// Terminate tells the process to end, if it still runs.
func (id Identity) Terminate() {
	if id.Runs() {
		terminate(id.PID)
	}
}
