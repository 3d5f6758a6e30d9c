package spec

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"perfdb/runner"
	"perfdb/schema"
)

// Every key must take one of these, beside one of the companions. A key with a new kind of value adds to them.
var (
	sampleValues = []string{
		"7", "true", "http://host:1", "chat", "decode", "constant", "n=7", `{"top_k":1}`, "ttft_p99_ms<=9", "requests=7",
		"ms", "comma", "dmy",
		"ttft_p99_ms",
	}
	companions = []string{"", "rate: 1", "slo: e2e_p99_ms<=9", "trace: log.csv", "dataset: f.jsonl", "turns: 2"}
)

// effectOf finds a value with which the key changes what is measured, and returns the jobs without and with it.
func effectOf(key Key) (before, after Job, found bool) {
	for _, companion := range companions {
		base, _ := build(companion, "")
		before, _ = base.Job()
		for _, value := range sampleValues {
			s, err := base.WithFlags(Flags{key.Name: {value}})
			if err != nil {
				continue
			}
			variants, err := s.Variants()
			if err != nil {
				continue
			}
			after, err = s.For(variants[0]).Job()
			if err == nil && !reflect.DeepEqual(before, after) {
				return before, after, true
			}
		}
	}
	return Job{}, Job{}, false
}

// differingFields names the fields in which two structs of one type differ.
func differingFields(a, b any) []string {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeOf(a)) {
		valueA := reflect.ValueOf(a).FieldByIndex(field.Index).Interface()
		valueB := reflect.ValueOf(b).FieldByIndex(field.Index).Interface()
		if !reflect.DeepEqual(valueA, valueB) {
			names = append(names, reflect.TypeOf(a).Name()+"."+field.Name)
		}
	}
	return names
}

func TestEveryKeySetsSomethingAndEveryFieldHasAKey(t *testing.T) {
	var set []string
	for _, key := range Keys {
		before, after, found := effectOf(key)
		if !found {
			t.Errorf("--%s changes nothing with any of the sample values", key.Name)
			continue
		}
		set = append(set, differingFields(before.Plan, after.Plan)...)
		set = append(set, differingFields(before.Points[0], after.Points[0])...)
	}
	const file = "dataset: chats.jsonl"
	set = append(set, differingFields(jobOf(t, file, "").Points[0], jobOf(t, file, "--turns all").Points[0])...)
	for _, target := range []reflect.Type{reflect.TypeFor[runner.Plan](), reflect.TypeFor[runner.Point]()} {
		for _, field := range reflect.VisibleFields(target) {
			if name := target.Name() + "." + field.Name; !slices.Contains(set, name) {
				t.Errorf("no key sets runner.%s", name)
			}
		}
	}
}

func TestKeysRefuseWhatTheyCannotRead(t *testing.T) {
	freeText := []string{
		"url", "model", "api-key", "metrics-url", "name", "launch-cmd", "setup-from", "gpu", "quantization",
		"engine-commit", "launch-id", "check", "push", "dataset", "trace", "session-header", "gpu-metrics", "gpu-select",
	}
	for _, key := range Keys {
		got := errorOf(key.FileName()+": banana", "")
		if !slices.Contains(freeText, key.Name) && !strings.HasPrefix(got, "f.yaml: line 1: "+key.FileName()) {
			t.Errorf("%s: banana gives %s", key.Name, got)
		}
	}
}

func TestImportReadsAValueAsRunDoes(t *testing.T) {
	values := map[string][]string{
		"input-tokens": {"8K"}, "output-tokens": {" 7 "}, "concurrency": {"1k"}, "rate": {"5/s", "2.5"},
		"phase": {"Decode"}, "api": {"completion", "CHAT"}, "dataset": {"text"},
	}
	for _, key := range ImportKeys(&schema.Workload{}) {
		if len(values[key.Name]) == 0 {
			t.Errorf("no value to try for --%s", key.Name)
		}
		for _, value := range values[key.Name] {
			var imported schema.Result
			if err := (Flags{key.Name: {value}}).Apply(ImportKeys(&imported.Workload)); err != nil {
				t.Error(err)
			}
			job := jobOf(t, "", "--"+key.Name+" '"+value+"'")
			measured := schema.Result{Workload: job.Points[0].Workload(job.Plan)}
			column, _ := schema.Results.Column(key.FileName())
			if got, want := column.Get(&imported), column.Get(&measured); got != want {
				t.Errorf("--%s %s is %v to import and %v to run", key.Name, value, got, want)
			}
		}
	}
}

func TestImportTakesWhatAScriptPassesOnFromAnotherTool(t *testing.T) {
	var w schema.Workload
	err := Flags{"rate": {"inf"}, "api": {""}, "phase": {""}, "concurrency": {"064"}}.Apply(ImportKeys(&w))
	if err != nil || !reflect.DeepEqual(w, schema.Workload{Concurrency: new(64)}) {
		t.Errorf("%+v, %v", w, err)
	}
}

func TestOnlyAConcurrencyPerGPUFollowsTheGPUs(t *testing.T) {
	s, _ := build("gpus: 2\nworkloads: [{concurrency: 3}, {phase: [prefill, decode], concurrency_per_gpu: [1, 5]}]", "")
	job, err := s.Job()
	if err != nil {
		t.Fatal(err)
	}
	eight := job.ForGPUs(8)
	if got := outline(job); got != "1024/128 c3; prefill 1024/0 c0; decode 1024/128 c2; decode 1024/128 c10" {
		t.Errorf("on the stated GPUs: %s", got)
	}
	if got := outline(eight); got != "1024/128 c3; prefill 1024/0 c0; decode 1024/128 c8; decode 1024/128 c40" {
		t.Errorf("on eight: %s", got)
	}
}

func TestSLOOfAStoredRunHasItsSweepsValue(t *testing.T) {
	s, _ := build("", "--sweep ms=100,200 --slo 'ttft_p99_ms<={ms}'")
	s.Recorded.Variant = "ms=200"
	want, _ := schema.ParseRules("ttft_p99_ms<=200")
	if got := SLOOf(schema.Result{Run: schema.Run{Spec: s.JSON()}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
