package main

import (
	"bufio"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/goccy/go-yaml"
)

const nightlyWorkflow = "../../examples/github-actions/nightly.yml"

func TestNightlyWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	if output, err := exec.CommandContext(t.Context(), needs(t, "PERFDB_ACTIONLINT"), nightlyWorkflow).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// A night is one of a night's jobs, on a machine with nothing on it.
type night struct {
	bench
	number           int
	job, setup       string // the defaults are measure and one-gpu
	server, workload string
	cancelAt         string // what the job prints when it is cancelled
}

// run takes the workflow's steps as GitHub would, less the install, and returns the first that fails.
func (n night) run() (failedStep, log string) {
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct{ Name, ID, If, Run string }
		}
	}
	text, err := os.ReadFile(nightlyWorkflow)
	if err == nil {
		err = yaml.Unmarshal(text, &workflow)
	}
	if err != nil {
		n.Fatal(err)
	}
	machine := n.TempDir()
	n.choosePort()
	variables := append(os.Environ(), "PERFDB_DB="+filepath.Join(machine, "db"), "PERFDB_REMOTE="+n.variables["PERFDB_REMOTE"],
		"SERVER=perfdb sim --port "+n.variables["PORT"]+" "+n.server, "WORKLOAD="+n.workload,
		"SETUP="+cmp.Or(n.setup, "one-gpu"), "GITHUB_RUN_ID="+strconv.Itoa(n.number), "GITHUB_STEP_SUMMARY=/dev/stdout")
	for _, step := range workflow.Jobs[cmp.Or(n.job, "measure")].Steps {
		if step.ID == "install" || failedStep != "" && !strings.HasPrefix(step.If, "always()") {
			continue
		}
		output, err := n.step(step.Run, variables)
		if log += output; err != nil && failedStep == "" {
			failedStep = step.Name
		}
	}
	return failedStep, log
}

func (n night) step(script string, variables []string) (output string, err error) {
	command := exec.CommandContext(n.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	command.Env = variables
	pipe, err := command.StdoutPipe()
	if command.Stderr = command.Stdout; err == nil {
		err = command.Start()
	}
	if err != nil {
		n.Fatal(err)
	}
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if output += lines.Text() + "\n"; n.cancelAt != "" && strings.Contains(lines.Text(), n.cancelAt) {
			_ = command.Process.Signal(syscall.SIGINT) // as the runner does: to the step's own process only
		}
	}
	return output, command.Wait()
}

func TestNightlyWorkflow(t *testing.T) {
	if !fullDrills() {
		t.Skip("it plays many nights in real time; set PERFDB_DRILLS=1")
	}
	t.Parallel()
	b := newBench(t)
	if b.variables["PERFDB_REMOTE"] = filepath.Join(b.variables["DIR"], "not yet made"); os.Getenv("PERFDB_S3") != "" {
		b.variables["PERFDB_REMOTE"] = newPrefix(t)
	}
	// The changes of speed are far beyond what a busy machine adds.
	const workload, usual, fast, slow = "--isl 8 --osl 2 --requests 1 --concurrency 1 --warmup 0", "--ttft 400ms --tpot 400ms", "--ttft 1ms --tpot 1ms", "--ttft 2s --tpot 2s"
	for i, test := range []struct {
		night
		failedStep, says string
	}{
		{night{server: usual, workload: workload}, "", "::notice::There is no history"},
		{night{server: fast, workload: strings.Replace(workload, "--osl 2", "--osl 2,8000", 1), cancelAt: "[1/2]"}, "Measure", "pushed 1 new run"},
		{night{server: slow, workload: workload}, "Check", "output_tok_s"},
	} {
		test.bench, test.number = b, i+1
		if failedStep, log := test.run(); failedStep != test.failedStep || !strings.Contains(log, test.says) {
			t.Fatalf("night %d: step %q failed, want %q and %q in\n%s", test.number, failedStep, test.failedStep, test.says, log)
		}
	}
	b.exits(0, "pull")
	b.holds("select tags['job'], run_status, count(*) from runs join requests using (run_id) group by all order by 1",
		"1,complete,1 2,interrupted,1 3,complete,1")
	b.exits(0, "verify")

	// A second setup, here of another model, starts its own series, and does not hide the first one's regression.
	second := night{bench: b, number: 3, setup: "second", server: fast + " other/model", workload: workload}
	if failedStep, log := second.run(); failedStep != "" || !strings.Contains(log, "::notice::There is no history") {
		t.Fatalf("the second setup: step %q failed in\n%s", failedStep, log)
	}
	if failedStep, log := (night{bench: b, job: "status"}).run(); failedStep != "Status" || !strings.Contains(log, "2 series: 1 regressed, 1 new") {
		t.Fatalf("the status: step %q failed in\n%s", failedStep, log)
	}
}
