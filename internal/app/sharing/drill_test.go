package sharing

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// A member is a machine, with the drill's own account of what it must hold.
type member struct {
	*machine
	points map[string]int    // by run: those that were on its disk, or that it has pulled
	tags   map[string]string // the run of each tag that was made on it
}

// A measuring is a run under way.
type measuring struct {
	*store.Staged
	on       *member
	id       string
	reported int
}

// A drill is one random sequence of steps over three warehouses and a remote.
type drill struct {
	*testing.T
	random  *rand.Rand
	members []*member
	live    *measuring
	runs    int
	pushed  map[string]int // by run: the most points that a push has carried
	removed map[string]int // by run: the most points that it had when somebody removed it
}

// After each pull, every point that was pushed or was on that disk must be there with its
// requests, samples and probes, unless a version that held it was removed. Every tag must be on
// some version, if only in the trash. A run that is killed right after its staging was deleted
// is lost, since it is nowhere. With versions ordered by time alone, 6 of the first 100 sequences fail.
func TestDrillNoFinishedPointIsLost(t *testing.T) {
	t.Parallel()
	sequences := 3
	if os.Getenv("PERFDB_DRILLS") != "" {
		sequences = 1000
		usual := debug.SetGCPercent(800) // decoding small files makes much garbage
		t.Cleanup(func() { debug.SetGCPercent(usual) })
	}
	for seed := range uint64(sequences) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			newDrill(t, seed).play()
		})
	}
}

func newDrill(t *testing.T, seed uint64) *drill {
	d := &drill{T: t, random: rand.New(rand.NewPCG(seed, 1)), pushed: map[string]int{}, removed: map[string]int{}}
	share := filepath.Join(t.TempDir(), "share")
	for range 3 {
		d.members = append(d.members, &member{newMachine(t, share), map[string]int{}, map[string]string{}})
	}
	return d
}

func (d *drill) play() {
	type step struct {
		name string
		take func(*member)
	}
	point := step{"finish a point", d.finishPoint}
	backup := step{"copy the run's folder", d.copyFolder}
	duringARun := []step{
		point, point, point, backup, backup, {"end the run", d.end}, {"kill the run", d.kill},
		{"delete its staging", d.deleteStaging}, {"list from another host", d.listFromAnotherHost},
	}
	push := step{"push", d.push}
	pull := step{"pull", d.pull}
	atAnyTime := []step{push, push, pull, pull, {"tag", d.tag}, {"remove", d.remove}}
	for range 14 {
		choices := slices.Concat(atAnyTime, duringARun)
		if d.live == nil {
			choices = slices.Concat(atAnyTime, []step{point})
		}
		next := choices[d.random.IntN(len(choices))]
		if d.runs == 0 {
			next = point
		}
		who := d.random.IntN(len(d.members))
		d.Logf("%d: %s", who, next.name)
		next.take(d.members[who])
	}
	if d.live != nil {
		d.end(nil)
	}
	for _, who := range d.random.Perm(len(d.members)) {
		d.push(d.members[who])
	}
	for _, m := range d.members {
		d.pull(m)
		d.wantTraceOfTags(m)
	}
	d.members[0].wantSound()
	d.wantAgreement()
}

// finishPoint begins a run on that machine, if none is under way.
func (d *drill) finishPoint(m *member) {
	if d.live == nil {
		d.runs++
		id := fmt.Sprintf("%016x", d.runs)
		d.live = &measuring{Staged: must(m.open().Begin(id)), on: m, id: id}
	}
	addPoint(d, d.live.Staged, d.live.reported)
	d.live.reported++
	d.live.on.points[d.live.id] = d.live.reported
}

func (d *drill) end(*member) {
	run := d.live
	d.live = nil
	_, err := run.Publish(schema.RunComplete)
	check(d, err)
	run.on.points[run.id] = run.reported
	run.on.wantPoints(run.id, run.reported)
}

// kill goes on with the folder as the process left it.
func (d *drill) kill(*member) {
	run := d.live
	d.live = nil
	run.on.machine = run.on.backup()
}

// copyFolder gives another member a backup in place of its own warehouse.
func (d *drill) copyFolder(m *member) {
	if from := d.live.on; from != m {
		*m = member{from.backup(), maps.Clone(from.points), maps.Clone(from.tags)}
	}
}

// deleteStaging leaves the points in memory alone, where a kill before the next one ends them.
func (d *drill) deleteStaging(*member) {
	m := d.live.on
	m.open()
	m.deleteStaging()
	m.points[d.live.id] = d.published(m, d.live.id)
}

func (d *drill) listFromAnotherHost(*member) { d.live.on.listFromAnotherHost() }

func (d *drill) published(m *member, runID string) int {
	return countRows(m.Warehouse, "results", runID) + countRows(m.TrashView(), "results", runID)
}

// held returns the points that a member must have published: not those of a run that it is measuring.
func (d *drill) held(m *member) map[string]int {
	points := maps.Clone(m.points)
	if d.live != nil && d.live.on == m {
		points[d.live.id] = d.published(m, d.live.id)
	}
	return points
}

func (d *drill) push(m *member) {
	m.push()
	for runID, points := range d.held(m) {
		d.pushed[runID] = max(d.pushed[runID], points)
	}
}

func (d *drill) pull(m *member) {
	held := d.held(m)
	m.pull()
	for runID, points := range d.pushed {
		held[runID] = max(held[runID], points)
		m.points[runID] = max(m.points[runID], points)
	}
	for runID, points := range held {
		isRemoved := m.StateOf(runID) == store.Trashed && d.removed[runID] >= points
		if !isRemoved {
			m.wantPoints(runID, points)
		}
	}
}

// pick returns one of a member's stored runs, or "".
func (d *drill) pick(m *member) string {
	m.open()
	stored := slices.DeleteFunc(slices.Sorted(maps.Keys(m.points)), func(runID string) bool {
		return m.StateOf(runID) != store.Stored
	})
	if len(stored) == 0 {
		return ""
	}
	return stored[d.random.IntN(len(stored))]
}

func (d *drill) tag(m *member) {
	if runID := d.pick(m); runID != "" {
		key := fmt.Sprint("tag-", d.random.Uint32())
		m.tag(runID, key)
		m.tags[key] = runID
	}
}

func (d *drill) remove(m *member) {
	if runID := d.pick(m); runID != "" {
		d.removed[runID] = max(d.removed[runID], d.published(m, runID))
		check(d, m.Remove([]string{runID}))
	}
}

func (d *drill) wantTraceOfTags(m *member) {
	for key, runID := range m.tags {
		if !m.tagsEver(runID)[key] {
			d.Fatalf("%s of run %s is on no version, in the trash or out of it", key, runID)
		}
	}
}

// wantAgreement also reads the remote's table folders, which hold what perfdb 0.1.0 pulls.
func (d *drill) wantAgreement() {
	first := d.members[0]
	tables := &machine{d.T, must(store.Open(first.share)), ""}
	for runID, points := range d.pushed {
		state := first.StateOf(runID)
		for _, m := range d.members {
			if m.StateOf(runID) != state {
				d.Fatalf("run %s is removed on only some machines", runID)
			}
		}
		if state != store.Stored {
			points = 0
		}
		tables.wantPoints(runID, points)
	}
}
