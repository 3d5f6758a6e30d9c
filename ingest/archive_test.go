package ingest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"perfdb/ingest/internal/record"
)

var packedAt = time.Date(2026, 2, 3, 4, 5, 6, 0, time.UTC)

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return packed.String()
}

// zipped and tarred take names and contents in turn.
func zipped(files ...string) string {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for i := 0; i < len(files); i += 2 {
		member, _ := writer.CreateHeader(&zip.FileHeader{Name: files[i], Modified: packedAt})
		_, _ = io.WriteString(member, files[i+1])
	}
	_ = writer.Close()
	return packed.String()
}

func tarred(files ...string) string {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for i := 0; i < len(files); i += 2 {
		_ = writer.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1])), ModTime: packedAt})
		_, _ = io.WriteString(writer, files[i+1])
	}
	_ = writer.Close()
	return packed.String()
}

func readFolder(t *testing.T, files ...string) []File {
	return ReadPaths([]string{folderOf(t, files...)}, Options{})
}

// outcomes lists what became of each file, without its folder.
func outcomes(files []File) (all []string) {
	for _, file := range files {
		for _, run := range file.Runs {
			row := run.Results[0]
			all = append(all, fmt.Sprint(row.RunID, filepath.Base(row.Name), row.Model, len(run.Results)))
		}
		if file.Err != nil {
			all = append(all, fmt.Sprint("skipped: ", skipped(file)))
		}
	}
	return all
}

func TestAnArchiveIsReadAsItsFolderWouldBe(t *testing.T) {
	stage := fixture(t, "inference-perf.json")
	files := []string{
		"z/night.json", fixture(t, "vllm.json"),
		"z/night.log", fixture(t, "sglang-console.log"),
		"stages/stage_1_lifecycle_metrics.json", strings.Replace(stage, `"concurrency": 4`, `"concurrency": 8`, 1),
		"stages/stage_0_lifecycle_metrics.json", stage,
		"stages/config.yaml", fixture(t, "inference-perf-config.yaml"),
		".cache/old.json", fixture(t, "llmperf.json"),
		"__MACOSX/._night.json", "\x00\x05",
		"notes.txt", "Nothing was measured.",
	}
	want := outcomes(readFolder(t, files...))
	if len(want) != 4 {
		t.Fatalf("the folder gives %q", want)
	}
	var eachGzipped []string
	for pair := range slices.Chunk(files, 2) {
		eachGzipped = append(eachGzipped, pair[0]+".gz", gzipped(pair[1]))
	}
	for name, packed := range map[string][]string{
		"zip":           {"a.ZIP", zipped(files...)},
		"tar":           {"a.tar", tarred(files...)},
		"tar.gz":        {"a.tgz", gzipped(tarred(files...))},
		"gz":            eachGzipped,
		"zip in a zip":  {"a.zip", zipped("b.zip", zipped(files...))},
		"all the kinds": {"a.zip", zipped("b.tar.gz", gzipped(tarred(eachGzipped...)))},
	} {
		if got := outcomes(readFolder(t, packed...)); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
}

func TestAMemberStaysInsideItsArchive(t *testing.T) {
	for _, name := range []string{"../../a/night.log", "/a/night.log", `a\night.log`, "./a/night.log"} {
		folder := folderOf(t, "ci.zip", zipped(name, fixture(t, "sglang-console.log")))
		file := onlyRun(t, ReadPaths([]string{folder}, Options{}))
		wantRows(t, file, "name~night; started_at=2026-02-03T04:05:06Z")
		written, _ := filepath.Glob(filepath.Join(folder, "..", "*", "*"))
		if file.Path != filepath.Join(folder, "ci.zip/a/night.log") || len(written) != 1 {
			t.Errorf("%s has the path %s, and the disk has %q", name, file.Path, written)
		}
	}
}

func TestCompressedStandardInput(t *testing.T) {
	result := fixture(t, "vllm.json")
	if got, want := runIDs(readText(gzipped(result), Options{})), runIDs(readText(result, Options{})); !slices.Equal(got, want) {
		t.Errorf("the ids are %q, want %q", got, want)
	}
	if err := readText(tarred("a.json", result), Options{}).Err; err == nil || !strings.Contains(err.Error(), "give its path") {
		t.Errorf("the error is %v", err)
	}
}

func TestABadArchiveGivesNoRun(t *testing.T) {
	result := fixture(t, "vllm.json")
	packed := gzipped(tarred("a.json", result, "b.json", result))
	var huge bytes.Buffer
	_ = tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "b.json", Size: MaxFileSize})
	var many []string
	for i := range maxMembers + 1 {
		many = append(many, fmt.Sprint(i), "")
	}
	layered := result
	for range maxLayers + 1 {
		layered = gzipped(layered)
	}
	for _, c := range [][3]string{
		{"cut.tgz", packed[:len(packed)-4], "cut short"},
		{"cut.json.gz", gzipped(result)[:200], "cut short"},
		{"cut.zip", zipped("a.json", result)[:200], "cut short"},
		{"changed.zip", strings.Replace(zipped("a.json", result), "512", "612", 1), "checksum"},
		{"huge.tar", strings.TrimSuffix(tarred("a.json", result), string(make([]byte, 1024))) + huge.String(), "2 GiB"},
		{"many.zip", zipped(many...), "10,000 members"},
		{"layered.gz", layered, "packed more than"},
	} {
		files := readFolder(t, c[0], c[1])
		if len(files) != 1 || skipped(files[0]) || !strings.Contains(fmt.Sprint(files[0].Err), c[2]) {
			t.Errorf("%s gives %d files, the first with the error %v", c[0], len(files), files[0].Err)
		}
	}
}

func TestTheSizeLimitHoldsOnceUnpacked(t *testing.T) {
	padded := gzipped(fixture(t, "vllm.json") + strings.Repeat(" ", 40_000))
	settings, _ := Options{}.check()
	for name, packed := range map[string]string{
		"a.json.gz": padded + padded,
		"a.zip":     zipped("a.json.gz", padded, "b.json.gz", padded),
	} {
		s := settings.newSource(record.Input{Path: name})
		err := s.readPacked(strings.NewReader(packed), &unpacker{bytesLeft: 60_000, membersLeft: maxMembers})
		if !errors.Is(err, errUnpackedTooLarge) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
