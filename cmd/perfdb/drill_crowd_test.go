package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestDrillManyWritersAndReaders(t *testing.T) {
	overlap(t)
	writers, readers := 4, 2
	if fullDrills() {
		writers, readers = 16, 8
	}
	d := newDrill(t)
	d.put(0, 20)
	measuring := d.measuring()
	var writing, reading errgroup.Group
	for writer := range writers {
		name, file := "batch-"+strconv.Itoa(writer), d.table(writer, 4)
		writing.Go(func() error {
			for _, args := range [][]string{
				{"import", file}, {"tag", name + "-0", "tags.seen=yes"}, {"rm", name + "-1", "--yes"},
				slices.Concat(measuring, []string{"--name", name}),
			} {
				if _, err := d.try(args...); err != nil {
					return err
				}
			}
			return nil
		})
	}
	var written atomic.Bool
	var reads atomic.Int64
	for reader := range readers {
		reading.Go(func() error {
			for !written.Load() {
				if reader == 0 && reads.Load()%3 == 0 {
					_ = os.RemoveAll(filepath.Join(d.db, "cache")) // it may be filling again
				}
				reads.Add(1)
				got, err := d.try("sql", "--format", "csv", `select count(*) >= 20 as kept, bool_and(points = 3 and coalesce(done, 0) = coalesce(n, 0)) as whole
					from (select run_id, count(*) as points, sum(completed) as done from results group by 1)
					left join (select run_id, count(*) as n from requests group by 1) using (run_id)`)
				if err != nil || got != "kept,whole\ntrue,true\n" {
					return fmt.Errorf("a reader saw %q: %w", got, err)
				}
			}
			return nil
		})
	}
	err := writing.Wait()
	written.Store(true)
	d.check(reading.Wait())
	d.check(err)
	d.wantRuns(20 + 4*writers)
	if got := d.perfdb("sql", "--format", "csv", "select count(*) as runs, count(tags.seen) as tagged from runs"); got != fmt.Sprintf("runs,tagged\n%d,%d\n", 20+4*writers, writers) {
		t.Error(got)
	}
	t.Logf("%d writers, and %d reads by %d readers", writers, reads.Load(), readers)
}
