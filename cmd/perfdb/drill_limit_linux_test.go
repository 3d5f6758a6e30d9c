package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"perfdb/internal/sim"
)

// endless serves the simulator, except that one path answers with a line that never ends.
func (d drill) endless(path string) string {
	server := sim.New(sim.Config{})
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, err := fmt.Fprint(w, "data: ")
		for block := bytes.Repeat([]byte("x"), 1<<20); err == nil; {
			_, err = w.Write(block)
		}
	}))
	d.Cleanup(func() {
		listener.Close()
		server.Close()
	})
	return listener.URL
}

// file writes text, and then zeros that take no room up to size.
func (d drill) file(name, text string, size int64) string {
	path := filepath.Join(d.dir, name)
	d.check(os.WriteFile(path, []byte(text), 0o666))
	d.check(os.Truncate(path, max(size, int64(len(text)))))
	return path
}

func upTo(count int) string {
	numbers := make([]string, count)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	return strings.Join(numbers, ",")
}

// It overlaps with no other test, since a child's peak memory starts at this process's.
func TestDrillLimitsUnderAMemoryCap(t *testing.T) {
	d := newDrill(t)
	d.put(0, 1)
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for level := 1; level < 12; level++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d, ", level-1), 9)+"x")
	}
	bomb, long := d.file("bomb.yaml", aliases, 0), d.file("long.yaml", "# ", 4<<20+1)
	short := []string{"--isl", "16", "--osl", "2", "--concurrency", "1", "--requests", "1"}
	for _, test := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"import", d.file("huge.json", `{"duration": 1, `, 2<<30+1)}, exitError, "2 GiB"},
		{[]string{"run", long}, exitUsage, "4 MiB"},
		{[]string{"run", bomb}, exitUsage, "4 MiB"},
		{[]string{"baseline", "latest", "--update", long}, exitError, "4 MiB"},
		{[]string{"baseline", "latest", "--update", bomb}, exitError, "4 MiB"},
		{append([]string{"run", "--url", d.endless("/v1/completions")}, short...), exitError, "16 MiB"},
		{append([]string{"run", "--url", d.endless("/metrics")}, short...), 0, "16 MiB"},
		{[]string{"run", "--concurrency", "100001"}, exitUsage, "100,?000"},
		{[]string{"run", "--concurrency", "100000", "--dry-run"}, 0, "c=100000"},
		{[]string{"run", "--isl", upTo(5000), "--osl", upTo(5000), "--concurrency", upTo(5000)}, exitUsage, "10,?000"},
		{[]string{"run", "--isl", upTo(100), "--osl", upTo(100), "--dry-run"}, 0, "100→100"},
	} {
		// The cap counts what Go has reserved, so the peak in use is checked too.
		command := exec.Command("sh", append([]string{"-c", `ulimit -d 1048576 && exec perfdb "$@"`, "sh", "--db", d.db}, test.args...)...)
		output, _ := command.CombinedOutput()
		peakMB := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss / 1024
		if code := command.ProcessState.ExitCode(); code != test.code || !regexp.MustCompile(test.says).Match(output) || peakMB > 300 {
			t.Errorf("%.60q: exit code %d in %d MB, want %d and %q:\n%.500s", test.args, code, peakMB, test.code, test.says, output)
		}
	}
}
