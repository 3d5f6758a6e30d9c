package importing

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"perfdb/internal/app/sharing"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A teammate imports a file into a warehouse of their own, and shares it.
type teammate struct {
	*testing.T
	sharing.Remote
}

func storedRows(warehouse *store.Warehouse) (rows []schema.Result) {
	files, _, _ := warehouse.Files(schema.Results.Name)
	for _, file := range files {
		rows = append(rows, must(warehouse.Results(file.RunID))...)
	}
	return rows
}

func (m teammate) scan(_ context.Context, scan Scan, visit func(*schema.Result)) error {
	from := m.Warehouse
	if scan.Trash {
		from = from.TrashView()
	}
	if scan.WithPath {
		for _, row := range storedRows(from) {
			visit(&row)
		}
	}
	return nil
}

func (m teammate) importFile(path string) {
	batch := must(Read(m.Context(), m.Warehouse, Request{Paths: []string{path}, Imports: m.scan}))
	if err := batch.Store(m.Warehouse); err != nil {
		m.Fatal(err)
	}
}

func (m teammate) push() { must(m.Push(m.Context(), nil)) }

func (m teammate) pull() {
	must(m.Pull(m.Context(), sharing.PullOptions{}))
	must(CountOnce(m.Context(), m.Warehouse, m.scan, nil))
}

// holdings lists the stored figures, and the run of each.
func (m teammate) holdings() (figures []int, runIDs []string) {
	rows := storedRows(m.Warehouse)
	slices.SortFunc(rows, func(a, b schema.Result) int { return int(*a.OutputTokS - *b.OutputTokS) })
	for _, row := range rows {
		figures = append(figures, int(*row.OutputTokS))
		runIDs = append(runIDs, row.RunID)
	}
	return figures, runIDs
}

func TestEachRowOfAGrowingFileEndsUpOnceOnEveryMachine(t *testing.T) {
	histories := []int{22, 44, 132} // in these, machines decide from different runs
	if os.Getenv("PERFDB_DRILLS") != "" {
		for history := range 100 {
			histories = append(histories, 200+history)
		}
	}
	for _, history := range histories {
		t.Run(strconv.Itoa(history), func(t *testing.T) {
			t.Parallel()
			growAndShare(t, rand.New(rand.NewPCG(uint64(history), 0)))
		})
	}
}

func growAndShare(t *testing.T, random *rand.Rand) {
	folder, share := t.TempDir(), t.TempDir()
	var team []teammate
	for range 3 {
		team = append(team, teammate{t, sharing.Remote{Warehouse: must(store.Open(t.TempDir())), URL: share}})
	}
	team[0].push()
	loads := 1 + random.IntN(3)
	gap := []time.Duration{time.Minute, 11 * time.Hour}[random.IntN(2)]
	text := "concurrency,output_tok_s\n"
	var want []int
	for row := range 9 {
		want = append(want, 1000+row)
		text += fmt.Sprintf("%d,%d\n", 8<<(row%loads), 1000+row)
		if row < 8 && random.IntN(3) == 0 {
			continue
		}
		m := team[random.IntN(len(team))]
		m.importFile(write(t, folder, "r.csv", text, monday.Add(time.Duration(row)*gap)))
		for _, step := range []func(){m.pull, m.push} {
			if random.IntN(5) < 2 {
				step()
			}
		}
	}
	for _, m := range slices.Repeat(team, 3) {
		m.pull()
		m.push()
	}
	_, wantIDs := team[0].holdings()
	for i, m := range team {
		if figures, runIDs := m.holdings(); !slices.Equal(figures, want) || !slices.Equal(runIDs, wantIDs) {
			t.Errorf("machine %d has %v in the runs %q, and the first has the runs %q", i, figures, runIDs, wantIDs)
		}
	}
}
