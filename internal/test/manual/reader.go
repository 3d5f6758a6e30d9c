package manual

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"perfdb/internal/text/shell"
)

// A Reader has a shell, an empty folder and a network that is only loopback.
// Port 8000 is therefore free, and nothing outside the page can be reached.
type Reader struct {
	Home string   // an empty folder; the page is followed in a new one inside it
	Env  []string // the whole environment, apart from HOME
}

// CanIsolate returns why this machine cannot give a Reader a network of its own, or nil.
func CanIsolate(ctx context.Context) error {
	if output, err := isolated(ctx, "true").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// Every process of the namespace ends with its shell, so a page leaves no server behind.
func isolated(ctx context.Context, script string) *exec.Cmd {
	return exec.CommandContext(ctx, "unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child",
		"bash", "-o", "pipefail", "-c", "ip link set lo up || exit\n"+script)
}

// Follow types the steps into one shell, until one ends with another exit code than the page's.
func (r Reader) Follow(ctx context.Context, steps []Step) (transcript string, err error) {
	var script strings.Builder
	script.WriteString("mkdir work && cd work || exit\n")
	for i, step := range steps {
		output := shell.Quote(r.output(i))
		fmt.Fprintf(&script, "{ %s\n} >%s 2>&1\n", step.Command, output)
		fmt.Fprintf(&script, "code=$?; echo $code >%s.code; [ $code = %d ] || exit 0\n", output, step.ExitCode)
	}
	command := isolated(ctx, script.String())
	command.Dir = r.Home
	command.Env = append([]string{"HOME=" + r.Home}, r.Env...)
	var faults []error
	if output, err := command.CombinedOutput(); err != nil {
		faults = append(faults, fmt.Errorf("the shell failed: %w: %s", err, output))
	}
	for i, step := range steps {
		printed, code := r.outcome(i)
		transcript += "$ " + step.Command + "\n" + printed
		if code != strconv.Itoa(step.ExitCode) {
			faults = append(faults, fmt.Errorf("line %d: the exit code is %s, want %d", step.Line, code, step.ExitCode))
			break
		}
		if passage := missing(step.Shown, printed); passage != "" {
			faults = append(faults, fmt.Errorf("line %d: this was not printed:\n%s", step.Line, passage))
		}
	}
	return transcript, errors.Join(faults...)
}

func (r Reader) output(step int) string {
	return filepath.Join(r.Home, "step-"+strconv.Itoa(step))
}

func (r Reader) outcome(step int) (printed, code string) {
	output, _ := os.ReadFile(r.output(step)) // a step without output has no exit code either
	status, err := os.ReadFile(r.output(step) + ".code")
	if err != nil {
		return string(output), "missing"
	}
	return string(output), strings.TrimSpace(string(status))
}
