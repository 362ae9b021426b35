package git

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

func configureProcess(cmd *exec.Cmd, lock *os.File) {
	if lock != nil { // Windows cannot hand the lock to a child
		detach(cmd)
	}
}

// detach spares cmd a Ctrl-C.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func interrupted(exit *exec.ExitError) bool {
	return windows.NTStatus(exit.ExitCode()) == windows.STATUS_CONTROL_C_EXIT
}

// CanPrompt reports whether there is a terminal to lend to git. Here it keeps the console.
func CanPrompt() bool { return false }

func lendTerminal(*exec.Cmd) (takeBack func()) { return func() {} }
