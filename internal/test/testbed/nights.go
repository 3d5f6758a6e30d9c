package testbed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

// A Story is a series that was measured each night at that night's commit, and what happened to it.
type Story struct {
	Name, Model, GPU string
	GPUs             int
	Nights           int
	Idle             int     // nights since the last of them
	Drop             float64 // the share of its speed that the last Dropped nights lack
	Dropped          int
	Accepted         bool // the first night of the drop is tagged baseline=accept
	Broken           int  // the last nights, on which every request of the heaviest point fails
}

// Team returns six series over at least 20 nights. Under a --max-age of a few days, the
// first five are broken, regressed, stale, new and ok, and the last is ok since a drop was accepted.
func Team(nights int) []Story {
	return []Story{
		{Name: "long-context", Model: models[2], GPU: gpus[2], GPUs: 4, Nights: nights, Broken: 2},
		{Name: "chat-tp8", Model: models[2], GPU: gpus[1], GPUs: 8, Nights: nights, Drop: 0.12, Dropped: 9},
		{Name: "edge", Model: models[0], GPU: gpus[3], GPUs: 1, Nights: nights - 12, Idle: 12},
		{Name: "next-gen", Model: models[1], GPU: gpus[2], GPUs: 2, Nights: 1},
		{Name: "chat-small", Model: models[0], GPU: gpus[0], GPUs: 1, Nights: nights},
		{Name: "batch", Model: models[1], GPU: gpus[1], GPUs: 2, Nights: nights, Drop: 0.15, Dropped: nights / 8, Accepted: true},
	}
}

// Runs returns the story's runs, oldest first, with 1% of noise between them.
func (s Story) Runs(random *rand.Rand, lastNight time.Time) []schema.Bundle {
	var runs []schema.Bundle
	for left := s.Nights; left > 0; left-- {
		base := s.night(lastNight.AddDate(0, 0, 1-left-s.Idle))
		speed := math.Sqrt(float64(s.GPUs)) * math.Exp(0.01*random.NormFloat64())
		if left <= s.Dropped {
			speed *= 1 - s.Drop
		}
		if left == s.Dropped && s.Accepted {
			base.Tags = map[string]string{"baseline": "accept"}
		}
		var run schema.Bundle
		for point, concurrency := range []int{4, 16, 64} {
			tpot := (8 + 0.2*float64(concurrency)) / speed
			requests := Requests(random, 200, tpot)
			if left <= s.Broken && concurrency == 64 {
				for i := range requests {
					requests[i] = schema.Request{Index: i, Status: schema.StatusFailed}
				}
			}
			run.Results = append(run.Results, measured(base, point, concurrency, tpot, requests))
		}
		runs = append(runs, run)
	}
	return runs
}

func (s Story) night(start time.Time) schema.Result {
	date := start.Format(time.DateOnly)
	row := template(schema.HashID(s.Name, s.GPU, date), s.Name, start)
	row.Setup = schema.Setup{
		Model: s.Model, ServedModel: s.Model, Quantization: schema.PrecisionInName(s.Model),
		Engine: schema.EngineSim, EngineVersion: "1.0.0", EngineCommit: schema.HashID("commit", date),
		GPU: s.GPU, GPUCount: new(s.GPUs), TP: new(s.GPUs), DP: new(1), PP: new(1),
		LaunchCmd: fmt.Sprintf("perfdb sim %s --tensor-parallel-size %d", s.Model, s.GPUs),
		Flags:     map[string]string{"tensor-parallel-size": strconv.Itoa(s.GPUs)},
	}
	row.LaunchID = schema.HashID("launch", row.RunID)
	return row
}

// Tell stores the runs of some stories in the warehouse in dir.
func Tell(dir string, seed uint64, lastNight time.Time, stories ...Story) error {
	warehouse, err := store.Open(dir)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var runs []schema.Bundle
	for _, story := range stories {
		runs = append(runs, story.Runs(random, lastNight)...)
	}
	_, err = warehouse.Put(runs...)
	return err
}
