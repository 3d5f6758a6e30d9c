package main

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"perfdb/schema"
)

// A killing prepares a command, and returns it with the check that follows its death.
type killing func(d drill) (args []string, after func(output string))

const drillRuns = 6

// No reported point may be lost and no half run may show. verify must be clean, and a repeated
// import or transfer must finish. "list" is killed while it builds the cache.
func TestDrillKillAtRandomMoments(t *testing.T) {
	overlap(t)
	kills := 1
	if fullDrills() {
		kills = 34
	}
	for name, prepare := range map[string]killing{
		"run": killRun, "import": killImport, "tag": killTag, "rm": killRm, "push": killPush, "pull": killPull, "list": killPacking,
	} {
		t.Run(name, func(t *testing.T) { killRepeatedly(t, prepare, kills) })
	}
}

// killRepeatedly counts only the kills that came before the command's own end.
func killRepeatedly(t *testing.T, prepare killing, kills int) {
	random := rand.New(rand.NewPCG(1, 2))
	lasts := time.Minute // until a command has been seen to end
	for killed := 0; killed < kills; {
		d := newDrill(t)
		args, after := prepare(d)
		command, output := d.command(args...)
		d.check(command.Start())
		start, moment := time.Now(), lasts
		if lasts < time.Minute { // writing comes last, so late moments are likelier
			moment = time.Duration(max(random.Float64(), random.Float64()) * float64(lasts))
		}
		timer := time.AfterFunc(moment, func() { _ = command.Process.Kill() })
		err := command.Wait()
		timer.Stop()
		switch {
		case err == nil:
			lasts = time.Since(start)
		case command.ProcessState.Exited() || lasts == time.Minute:
			t.Fatalf("%v\n%s", err, output)
		default:
			killed++
		}
		after(output.String())
	}
	t.Logf("killed %d times", kills)
}

func killRun(d drill) ([]string, func(string)) {
	return d.measuring(), func(output string) {
		reported, stored := strings.Count(output, " tok/s, TTFT"), len(slices.Concat(d.verified()...))
		if stored < reported || strings.Contains(output, "stored as") && reported != 3 {
			d.Fatalf("%d points are stored of the %d reported:\n%s", stored, reported, output)
		}
	}
}

func killImport(d drill) ([]string, func(string)) {
	args := []string{"import", d.table(1, drillRuns)}
	return args, func(string) {
		if got := len(d.verified()); got != 0 && got != drillRuns {
			d.Fatalf("%d runs of the file are stored", got)
		}
		d.perfdb(args...)
		d.wantRuns(drillRuns)
	}
}

func killTag(d drill) ([]string, func(string)) {
	d.put(0, drillRuns)
	return []string{"tag", "setup-0", "name=new", "--yes"}, func(string) {
		runs := d.verified()
		if len(runs) != drillRuns || slices.ContainsFunc(runs, func(run []schema.Result) bool { return run[0].Name != run[2].Name }) {
			d.Fatalf("%d runs, or one with two names", len(runs))
		}
	}
}

func killRm(d drill) ([]string, func(string)) {
	d.put(0, drillRuns)
	return []string{"rm", "setup-0", "--yes"}, func(string) {
		if stored, trashed := len(d.verified()), len(d.wholeRuns(d.warehouse().TrashView())); stored+trashed != drillRuns {
			d.Fatalf("%d runs are stored and %d in the trash", stored, trashed)
		}
	}
}

// bucketAndPeer returns an empty bucket, and the warehouse of another machine.
func bucketAndPeer(d drill) (bucket string, peer drill) {
	folder := filepath.Join(d.dir, "bucket")
	d.check(os.Mkdir(folder, 0o777))
	return (&url.URL{Scheme: "file", Path: folder}).String(), drill{d.T, d.dir, filepath.Join(d.dir, "peer")}
}

func killPush(d drill) ([]string, func(string)) {
	bucket, peer := bucketAndPeer(d)
	d.put(0, 1)
	d.perfdb("push", bucket)
	d.put(1, drillRuns-1)
	return []string{"push", bucket}, func(string) {
		peer.perfdb("pull", bucket)
		peer.verified()
		d.wantRuns(drillRuns)
		d.perfdb("push", bucket)
		peer.perfdb("pull", bucket)
		peer.wantRuns(drillRuns)
	}
}

func killPull(d drill) ([]string, func(string)) {
	bucket, peer := bucketAndPeer(d)
	peer.put(0, drillRuns)
	peer.perfdb("push", bucket)
	return []string{"pull", bucket}, func(string) {
		d.verified()
		d.perfdb("pull", bucket)
		d.wantRuns(drillRuns)
	}
}

func killPacking(d drill) ([]string, func(string)) {
	const runs = 20
	d.put(0, runs)
	return []string{"list"}, func(string) {
		for range 2 {
			if got := d.perfdb("sql", "--format", "csv", "select count(*) as n from results"); got != fmt.Sprintf("n\n%d\n", 3*runs) {
				d.Fatal(got)
			}
		}
	}
}
