package telemetry

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The test runs itself as the perfdb that is killed. The program holds that one's
// descriptor 3, so the pipe ends only when both are gone.
func TestAHungNvidiaSMIEndsWithAKilledPerfdb(t *testing.T) {
	if os.Getenv("AS_KILLED_PERFDB") != "" {
		new(smi).watch(t.Context(), nil, func(report) {})
		return
	}
	folder := t.TempDir()
	const hung = "#!/bin/sh\necho started >&3\nread -r _ <&4\necho outlived >&3\n"
	if err := os.WriteFile(filepath.Join(folder, "nvidia-smi"), []byte(hung), 0o700); err != nil {
		t.Fatal(err)
	}
	said, says := pipe(t)
	waits, release := pipe(t)
	perfdb := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	perfdb.Env = append(os.Environ(), "AS_KILLED_PERFDB=1", "PATH="+folder)
	perfdb.ExtraFiles = []*os.File{says, waits}
	if err := perfdb.Start(); err != nil {
		t.Fatal(err)
	}
	says.Close()
	lines := bufio.NewReader(said)
	if _, err := lines.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	_ = perfdb.Process.Kill()
	_ = perfdb.Wait()
	release.Close()
	if rest, _ := io.ReadAll(lines); len(rest) > 0 {
		t.Errorf("the program says %q", rest)
	}
}

func pipe(t *testing.T) (out, in *os.File) {
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { out.Close(); in.Close() })
	return out, in
}
