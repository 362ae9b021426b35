//go:build unix

package git

import (
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func configureProcess(cmd *exec.Cmd, lock *os.File) {
	// On SIGTERM git removes its lock files; on the default SIGKILL it cannot.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if lock != nil {
		cmd.ExtraFiles = []*os.File{lock}
		detach(cmd)
	}
}

// detach puts cmd beyond a kill of this process's group. In a group of its own but with the terminal,
// a filter that prompts would be stopped for ever, so cmd gets a session of its own.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func interrupted(exit *exec.ExitError) bool {
	status, _ := exit.Sys().(syscall.WaitStatus)
	return slices.Contains([]syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}, status.Signal())
}

// foreground returns the terminal, if this process may read from it, or else nil.
func foreground() *os.File {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	inForeground := err == nil && group == syscall.Getpgrp()
	if !inForeground {
		_ = tty.Close()
		return nil
	}
	return tty
}

// CanPrompt reports whether there is a terminal to lend to git.
func CanPrompt() bool {
	tty := foreground()
	if tty == nil {
		return false
	}
	err := tty.Close()
	return err == nil
}

// lendTerminal makes cmd the terminal's foreground job, as a shell would. It can then
// prompt, and a kill of this process's group still does not reach it.
func lendTerminal(cmd *exec.Cmd) (takeBack func()) {
	tty := foreground()
	if tty == nil {
		return func() {}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Ctty: int(tty.Fd())}
	return func() {
		// Asking for the terminal from the background would stop this process, unless it
		// ignored SIGTTOU for good. A child can ask on its behalf, before it starts.
		child := exec.Command(cmd.Path, "version")
		child.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Pgid: syscall.Getpgrp(), Ctty: int(tty.Fd())}
		_ = child.Run()
		_ = tty.Close()
	}
}
