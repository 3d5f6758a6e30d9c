package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// onSmallDisk returns a drill whose warehouse has 20 runs and a file system of its own.
func onSmallDisk(t *testing.T) drill {
	if !fullDrills() {
		t.Skip("mounts a tmpfs; set PERFDB_DRILLS=1")
	}
	d := newDrill(t)
	d.check(os.Mkdir(d.db, 0o777))
	if err := syscall.Mount("tmpfs", d.db, "tmpfs", 0, "size=2m"); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { d.check(syscall.Unmount(d.db, 0)) })
	d.put(0, 20)
	return d
}

func (d drill) stillReads() {
	d.Helper()
	if got := d.perfdb("compare", "setup-0", "setup-1"); !strings.Contains(got, "setup-1 vs setup-0") {
		d.Error(got)
	}
	d.wantRuns(20)
}

func (d drill) refusesToWrite(cause string) {
	d.refuses(cause, d.measuring()...)
	d.refuses(cause, "import", d.table(1, 2))
	d.refuses(cause, "tag", "latest", "name=new")
	d.refuses(cause, "rm", "latest", "--yes")
}

func TestDrillFullDisk(t *testing.T) {
	d := onSmallDisk(t)
	filler := filepath.Join(d.db, "filler")
	if err := os.WriteFile(filler, make([]byte, 4<<20), 0o666); err == nil {
		t.Fatal("the disk did not fill")
	}
	d.refusesToWrite("is full")
	d.stillReads()

	// There is room to begin, and then none to publish.
	info, err := os.Stat(filler)
	d.check(err)
	d.check(os.Truncate(filler, info.Size()-68<<10))
	d.refuses("the next perfdb command publishes them", d.measuring()...)
	d.check(os.Remove(filler))
	d.wantRuns(21)
}

func TestDrillReadOnlyWarehouse(t *testing.T) {
	d := onSmallDisk(t)
	d.check(syscall.Mount("", d.db, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	d.refusesToWrite("is not writable")
	d.stillReads()
}

func TestDrillCrashedRunThatCannotBeRecoveredStopsAGate(t *testing.T) {
	d := onSmallDisk(t)
	d.check(os.MkdirAll(filepath.Join(d.db, "staging", "crashed", "points"), 0o777))
	d.check(os.WriteFile(filepath.Join(d.db, "staging", "crashed", "LOCK"), nil, 0o666))
	d.check(syscall.Mount("", d.db, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	d.refuses("it holds a crashed run", "check", "latest", "--require", "output_tok_s>=1")
	d.refuses("it holds a crashed run", "status")
	if output := d.perfdb("list"); !strings.Contains(output, "it holds a crashed run") {
		d.Error(output)
	}
}
