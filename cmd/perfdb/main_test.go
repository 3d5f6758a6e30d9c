package main

import (
	"errors"
	"flag"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	if !fullDrills() {
		// Many tests wait for a simulator, and would leave their core idle. -parallel overrides this.
		if err := flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+1)); err != nil {
			panic(err)
		}
	}
	testscript.Main(m, map[string]func(){"perfdb": main})
}

// overlap lets a test that keeps a core busy run beside the others, but not
// among the drills at full size, some of which are timed.
func overlap(t *testing.T) {
	if !fullDrills() {
		t.Parallel()
	}
}

// Each story has its own warehouse in $PERFDB_DB.
func TestScripts(t *testing.T) {
	overlap(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PERFDB_DB", filepath.Join(env.WorkDir, "db"))
			env.Setenv("TZ", "UTC")
			env.Setenv("TESTDATA", absolute(t, "testdata"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":  exits,
			"stored": stored,
		},
	})
}

// exits CODE COMMAND… runs a command that must end with that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		failure, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = failure.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
