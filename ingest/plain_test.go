package ingest

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"perfdb/internal/misread"
	"perfdb/schema"
)

func TestThePlainReadingIsThatWithoutOptions(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "fp8", "runs.csv")
	text := "name,model,gpus,isl,concurrency,output_tok_s\na,org/m,2,128,1,80\nb,,,,1,90\na,org/m,2,,2,150\n"
	if err := os.Mkdir(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	read := func(options Options) File { return ReadPaths([]string{path}, options)[0] }
	byPath := Options{Paths: []string{"{quantization}/*.csv"}}
	all := Options{
		Paths: byPath.Paths, GPU: "H100", GPUs: 4, Model: "org/other", LaunchID: "one", Tags: map[string]string{"pr": "7"},
		Workload: schema.Workload{InputTokens: new(64)},
	}
	putOff := all
	misread.PutOffPlain(&putOff)
	eager, lazy := read(all), read(putOff)
	if len(lazy.Runs) != 2 || !reflect.DeepEqual(lazy.Runs, eager.Runs) {
		t.Fatalf("got %+v, want %+v", lazy.Runs, eager.Runs)
	}
	for run := range lazy.Runs {
		if lazy.Plain.Runs[run] != nil {
			t.Errorf("run %d was copied before it was asked for", run)
		}
		misread.Load(&lazy.Plain.File, run)
		for _, file := range []File{eager, lazy} {
			if got, want := file.Plain.Runs[run], read(Options{}).Runs[run].Results; !reflect.DeepEqual(got, want) {
				t.Errorf("plain: got %+v, want %+v", got, want)
			}
			if got, want := file.Plain.ByPath[run], read(byPath).Runs[run].Results; !reflect.DeepEqual(got, want) {
				t.Errorf("by path: got %+v, want %+v", got, want)
			}
		}
	}
}
