package proc

import (
	"encoding/binary"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// lowerPriority puts a process in the background band, which throttles its use
// of the disk as well.
func lowerPriority(pid int) {
	const prioDarwinProcess, prioDarwinBackground = 4, 0x1000 // sys/resource.h
	_ = unix.Setpriority(unix.PRIO_PROCESS, pid, niceness)
	_ = unix.Setpriority(prioDarwinProcess, pid, prioDarwinBackground)
}

func tied() *syscall.SysProcAttr { return nil } // no child can be made to end with its parent

func table() map[int]entry {
	all := map[int]entry{}
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, row := range rows {
		all[int(row.Proc.P_pid)] = entryOf(&row)
	}
	return all
}

func entryOf(row *unix.KinfoProc) entry {
	return entry{int(row.Eproc.Ppid), unix.ByteSliceToString(row.Proc.P_comm[:]), row.Proc.P_starttime.Nano()}
}

func lookUp(pid int) (row entry, runs bool) {
	const zombie = 5 // SZOMB of sys/proc.h
	found, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || found.Proc.P_stat == zombie {
		return row, false
	}
	return entryOf(found), true
}

func arguments(pid int) (args []string, known bool) {
	// A count, the program's path, padding, the arguments, and then the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil, false
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	args = strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return args[:min(len(args), int(binary.NativeEndian.Uint32(raw)))], true
}

// readHoldings asks lsof, because the system's own interface needs cgo.
func readHoldings() (holdings, error) {
	cmd := exec.Command("/usr/sbin/lsof", "-n", "-P", "-w", "-F", "pnT")
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=en_US.UTF-8"} // or it spells out what is not ASCII
	out, err := cmd.Output()
	if len(out) == 0 && err != nil { // it also fails if a single process is hidden
		return holdings{}, fmt.Errorf("list open files with lsof: %w", err)
	}
	paths, ports, pid, name := map[int][]string{}, map[int][]int{}, 0, ""
	for line := range strings.SplitSeq(string(out), "\n") {
		switch {
		case strings.HasPrefix(line, "p"):
			pid, _ = strconv.Atoi(line[1:])
		case strings.HasPrefix(line, "n"):
			name, paths[pid] = line[1:], append(paths[pid], line[1:])
		case line == "TST=LISTEN": // it follows a name such as "*:3000"
			if port, err := strconv.Atoi(name[strings.LastIndexByte(name, ':')+1:]); err == nil {
				ports[pid] = append(ports[pid], port)
			}
		}
	}
	return holdings{paths: paths, ports: func(pid int) []int { return ports[pid] }}, nil
}
