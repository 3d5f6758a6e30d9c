package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"perfdb/internal/output/view"
	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/schema"
)

const (
	freshTarget = 5.0
	gatedSeries = "setup-1"
	// The runs that came after the remote's pack: half as many as make a push write another.
	unpackedRuns = 16
)

// fresh times what a nightly job does on a machine with no warehouse, with few and with many runs in the remote.
func (b bench) fresh(weed string, few, many int) error {
	s3, err := startSeaweed(weed, filepath.Join(b.dir, "seaweedfs"))
	if err != nil {
		return err
	}
	defer s3.stop()
	remotes := []struct {
		title string
		url   func(folder string) (string, error)
	}{
		{"A folder", func(folder string) (string, error) { return folder, nil }},
		{fmt.Sprintf("SeaweedFS, with %v added to each request", addedLatency), func(folder string) (string, error) {
			prefix := filepath.Base(folder)
			_, err := b.made(filepath.Join("seaweedfs", prefix), func(string) error { return s3.upload(folder, prefix) })
			return s3.delayedURL(prefix), err
		}},
	}
	table := view.Table{Columns: []view.Column{
		{Title: "Remote"}, {Title: view.Count(few, "run"), Right: true}, {Title: view.Count(many, "run"), Right: true},
		{Title: "Ratio", Right: true}, {Title: "At most " + view.Number(freshTarget) + "×"},
	}}
	for _, remote := range remotes {
		var jobs []job
		for _, count := range []int{few, many} {
			name := fmt.Sprintf("fresh-folder-%d-%s", count, store.PackColumns())
			folder, err := b.made(name, func(dir string) error { return b.fillRemote(dir, count) })
			if err != nil {
				return err
			}
			url, err := remote.url(folder)
			if err != nil {
				return err
			}
			median, err := b.timeJob(url)
			if err != nil {
				return err
			}
			jobs = append(jobs, median)
		}
		ratio := float64(jobs[1].total()) / float64(jobs[0].total())
		table.Add(remote.title, jobs[0].String(), jobs[1].String(), view.Number(ratio)+"×", verdict(ratio, freshTarget))
	}
	b.out.Heading("A fresh machine pulls and gates a series of " + view.Count(testbed.RunsPerName, "run") + "; in brackets, pull and check")
	b.out.Table(table)
	return nil
}

// A job is one machine's pull and check.
type job struct{ pull, check timing }

func (j job) total() time.Duration { return j.pull.elapsed + j.check.elapsed }

func (j job) String() string {
	return fmt.Sprintf("%s (%s + %s)", timing{elapsed: j.total()}, j.pull, j.check)
}

// timeJob returns the median of five, each in a new warehouse.
func (b bench) timeJob(url string) (job, error) {
	machines, err := os.MkdirTemp(b.dir, "machines-")
	if err != nil {
		return job{}, err
	}
	defer os.RemoveAll(machines)
	jobs := make([]job, 5)
	for i := range jobs {
		dir, err := os.MkdirTemp(machines, "")
		if err != nil {
			return job{}, err
		}
		jobs[i].pull, err = timeCommand(1, dir, b.perfdb, "pull", url, gatedSeries, "--no-requests")
		if err != nil {
			return job{}, err
		}
		jobs[i].check, err = timeCommand(1, dir, b.perfdb, "check", gatedSeries, "--against", gatedSeries)
		if err != nil {
			return job{}, err
		}
	}
	slices.SortFunc(jobs, func(a, b job) int { return int(a.total() - b.total()) })
	return jobs[len(jobs)/2], nil
}

// fillRemote pushes runs with their requests and samples, the last few from another machine.
func (b bench) fillRemote(folder string, count int) error {
	for _, span := range [][2]int{{0, count - unpackedRuns}, {count - unpackedRuns, count}} {
		name := fmt.Sprintf("whole-runs-%d-%d", span[0], span[1])
		dir, err := b.made(name, func(dir string) error { return fillWholeRuns(dir, span[0], span[1]) })
		if err != nil {
			return err
		}
		if _, err := timeCommand(1, dir, b.perfdb, "push", folder, "--remember"); err != nil {
			return err
		}
	}
	return nil
}

func fillWholeRuns(dir string, from, to int) error {
	const atOnce, readings = 1000, 25
	warehouse, err := store.Open(dir)
	for ; from < to && err == nil; from += atOnce {
		var runs []schema.Bundle
		for n := from; n < min(to, from+atOnce); n++ {
			run := testbed.Run(n)
			for reading := range readings {
				run.Samples = append(run.Samples, schema.Sample{Running: new(reading)})
			}
			runs = append(runs, run)
		}
		_, err = warehouse.Put(runs...)
	}
	return err
}
