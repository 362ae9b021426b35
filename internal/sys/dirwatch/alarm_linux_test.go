package dirwatch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAlarmRingsForAWriteAndNotForARead(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, isLocal := ReadMounts().Under(file); !isLocal {
		t.Skip("needs a local file system")
	}
	var alarm Alarm
	defer alarm.Close()
	alarm.Add(filepath.Dir(file))
	if _, err := os.ReadFile(file); err != nil {
		t.Fatal(err)
	}
	if alarm.Rung() {
		t.Error("it has rung for a read")
	}
	if err := os.WriteFile(file, []byte("edited"), 0o666); err != nil {
		t.Fatal(err)
	}
	if !alarm.Rung() {
		t.Error("it has not rung for a write")
	}
}

func TestAlarmRingsWhereItCannotWatch(t *testing.T) {
	for _, dir := range []string{"/proc", filepath.Join(t.TempDir(), "missing")} {
		var alarm Alarm
		alarm.Add(dir)
		if !alarm.Rung() {
			t.Errorf("it vouches for %s", dir)
		}
	}
}
