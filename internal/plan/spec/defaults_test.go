package spec

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"perfdb/internal/test/source"
	"perfdb/schema"
)

// filledJob is the job of a spec and flags, with the defaults that the runner would add.
func filledJob(t *testing.T, text, flags string) Job {
	t.Helper()
	s, err := build(text, flags)
	if err != nil {
		t.Fatal(err)
	}
	job, err := s.Job()
	if err != nil {
		t.Fatalf("%s: %v", flags, err)
	}
	for i, point := range job.Points {
		job.Points[i] = point.WithDefaults()
	}
	job.API = job.Points[0].Workload(job.Plan).API
	return job
}

func TestSpellingOutTheHelpsDefaultChangesNothing(t *testing.T) {
	literal := regexp.MustCompile(`\(default(?: there:)? ([^$ ]+)\)$`)
	needs := map[string]string{ // the spec in which a key has an effect
		keyDuration:  "phase: " + schema.PhaseDecode,
		"burstiness": "arrival: gamma",
		"speed":      "trace: log.csv",
		"think-time": "turns: 2",
	}
	checked := 0
	for _, key := range Keys {
		stated := literal.FindStringSubmatch(key.Usage)
		if stated == nil || key.Name == "stall-timeout" { // no job shows that one
			continue
		}
		flags := "--" + key.Name + " " + stated[1]
		if with, without := filledJob(t, needs[key.Name], flags), filledJob(t, needs[key.Name], ""); !reflect.DeepEqual(with, without) {
			t.Errorf("%s is not the default:\nwith it    %+v\nwithout it %+v", flags, with, without)
		}
		checked++
	}
	if checked < 10 {
		t.Errorf("only %d flags state a default", checked)
	}
}

func TestTheHelpStatesTheDefaultsOfOtherPackages(t *testing.T) {
	constant := func(name string) int64 {
		value, err := source.Open("../../..").Int(name)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	requests := func(flags string) int { return filledJob(t, "", flags).Points[0].Requests }
	for name, want := range map[string]string{
		"stall-timeout": fmt.Sprintf("(default %dm)", constant("runner.defaultStallMinutes")),
		"warmup":        fmt.Sprintf("(default: %d short", constant("runner.shortWarmups")),
		"budget":        fmt.Sprintf("(default: %d for each", constant("internal/app/running.defaultLaunchesASetup")),
		keyRequests: fmt.Sprintf("(default: %d × concurrency or %d s of a rate, at least %d; %d in the prefill phase)",
			requests("--concurrency 100")/100, requests("--rate 100")/100, requests("--concurrency 1"), requests("--phase prefill")),
	} {
		if key, _ := lookup(name); !strings.Contains(key.Usage, want) {
			t.Errorf("--%s should say %q, but says: %s", name, want, key.Usage)
		}
	}
}
