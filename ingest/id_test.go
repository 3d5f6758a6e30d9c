package ingest

import (
	"slices"
	"strings"
	"testing"

	"perfdb/ingest/internal/record"
	"perfdb/schema"
)

// A reader that learns more of a file passes this test through record.Run.Amend.
// A new fixture adds its line to the file.
func TestReleasedIDsNeverChange(t *testing.T) {
	lastStage := strings.Replace(fixture(t, "inference-perf.json"), `"concurrency": 4`, `"concurrency": 8`, 1)
	inputs := map[string][]File{
		"builtin":               Builtin(),
		"inference-perf-folder": ReadPaths([]string{inferencePerfFolder(t, lastStage)}, Options{}),
	}
	for name := range fixtureRows {
		inputs[name] = []File{readFixture(t, name)}
	}
	released := strings.Split(fixture(t, "released/ids.txt"), "\n")
	for name, files := range inputs {
		line := []string{name}
		for _, file := range files {
			line = append(line, runIDs(file)...)
		}
		if got := strings.Join(line, " "); !slices.Contains(released, got) {
			t.Errorf("testdata/released/ids.txt has no line %q; with other ids, a file would be stored twice", got)
		}
	}
}

func TestFirstColumnsExist(t *testing.T) {
	for _, name := range record.FirstColumns {
		if _, ok := schema.Results.Column(name); !ok {
			t.Errorf("%s is no column", name)
		}
	}
}

// asIfNew makes a column one that came after the first release.
func asIfNew(t *testing.T, column string) {
	first := record.FirstColumns
	t.Cleanup(func() { record.FirstColumns = first })
	record.FirstColumns = slices.DeleteFunc(slices.Clone(first), func(name string) bool { return name == column })
}

func TestFillingANewColumnKeepsTheID(t *testing.T) {
	asIfNew(t, "avg_active")
	log := fixture(t, "sglang-console.log")
	filled := readText(log, Options{})
	empty := readText(strings.Replace(log, "\nConcurrency:", "\nUnread:", 1), Options{})
	wantRows(t, filled, "avg_active=2.4")
	wantRows(t, empty, "avg_active=NULL")
	if !slices.Equal(runIDs(filled), runIDs(empty)) {
		t.Errorf("the id went from %s to %s", runIDs(empty), runIDs(filled))
	}
}

func TestATableKeepsItsIDWhenAHeadingBecomesAColumn(t *testing.T) {
	asIfNew(t, "avg_active")
	const text = "output_tok_s,avg_active\n100,2.5\n"
	before := readText(text, Options{Map: map[string]string{"avg_active": "extra"}})
	after := readText(text, Options{})
	wantRows(t, before, "avg_active=NULL")
	wantRows(t, after, "avg_active=2.5")
	if !slices.Equal(runIDs(before), runIDs(after)) {
		t.Errorf("the id went from %s to %s", runIDs(before), runIDs(after))
	}
	if other := readText(strings.Replace(text, "2.5", "3", 1), Options{}); slices.Equal(runIDs(other), runIDs(after)) {
		t.Error("two tables that differ in the new column are one run")
	}
}

// The id is the one that the first release gave this table.
func TestReadingALaunchBetterKeepsTheID(t *testing.T) {
	const table = "concurrency,output_tok_s,flags\n8,900,--seed ${S:-4} --max-num-seqs $N\n"
	const threeReplicas = "spec: {replicas: 3, template: {spec: {containers: [{image: vllm/vllm-openai, args: [m]}]}}}"
	for _, options := range []Options{{}, {SetupFrom: []byte(threeReplicas)}, {LaunchCmd: "vllm serve m -tp ${TP:-3}"}} {
		file := readText(table, options)
		if ids := runIDs(file); !slices.Equal(ids, []string{"eeab56aba87b5515"}) {
			t.Errorf("%+v gives the ids %q", options, ids)
		}
		if options.SetupFrom != nil || options.LaunchCmd != "" {
			wantRows(t, file, "gpu_count=3; output_tok_s_per_gpu=300")
		}
	}
}

func TestSGLangsLaunchCommandIsReadAndKeepsTheID(t *testing.T) {
	plain, _, _ := strings.Cut(fixture(t, "sglang.jsonl"), "\n")
	const command = `"launch_command": "--model-path acme/Tern-8B --tp 2 --api-key sk-fixture-0003 --schedule-conservativeness 0.5", `
	before := readText(plain, Options{})
	after := readText(strings.Replace(plain, `"random_seed"`, command+`"random_seed"`, 1), Options{})
	if !slices.Equal(runIDs(before), runIDs(after)) {
		t.Errorf("the id went from %s to %s", runIDs(before), runIDs(after))
	}
	wantNothingPrivate(t, after)
	row := after.Runs[0].Results[0]
	if !strings.HasPrefix(row.LaunchCmd, "sglang serve --model-path acme/Tern-8B") || row.Origins["flags"] != "server's report" ||
		row.Flags["schedule-conservativeness"] != "0.5" || row.Flags["mem-fraction-static"] != "0.85" {
		t.Errorf("got %+v", row.Setup)
	}
}
