package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/goccy/go-yaml"
)

const workflows = "../../examples/github-actions/"

func TestWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	command := exec.CommandContext(t.Context(), needs(t, "PERFDB_ACTIONLINT"), workflows+"nightly.yml", workflows+"pull-request.yml")
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// A workflowJob is one job of an example, on a machine with nothing on it.
type workflowJob struct {
	*testing.T
	file, name string
	variables  []string // in place of the workflow's own, and of GitHub's expressions
	cancelAt   string   // what the job prints when it is cancelled
}

// run takes the steps as GitHub would, less the install and others' actions, and returns the first that fails.
func (j workflowJob) run() (failedStep, log string) {
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Name, ID, If, Run string
				Env               map[string]string
			}
		}
	}
	text, err := os.ReadFile(workflows + j.file)
	if err == nil {
		err = yaml.Unmarshal(text, &workflow)
	}
	if err != nil {
		j.Fatal(err)
	}
	machine := j.TempDir()
	variables := append(os.Environ(), "PERFDB_DB="+filepath.Join(machine, "db"), "RUNNER_TEMP="+machine,
		"GITHUB_STEP_SUMMARY=/dev/stdout", "GITHUB_SERVER_URL=https://github.test", "GITHUB_REPOSITORY=team/server")
	variables = append(variables, j.variables...)
	for _, step := range workflow.Jobs[j.name].Steps {
		runsAfterFailure := strings.Contains(step.If, "always()") || strings.Contains(step.If, "!cancelled()")
		if step.ID == "install" || step.Run == "" || failedStep != "" && !runsAfterFailure {
			continue
		}
		if strings.Contains(step.Run, "${{") {
			j.Errorf("step %q has an expression in its script, where anyone's text could run", step.Name)
		}
		var own []string
		for name, value := range step.Env {
			if !strings.Contains(value, "${{") {
				own = append(own, name+"="+value)
			}
		}
		output, err := j.step(step.Run, append(own, variables...))
		log += output
		if err != nil && failedStep == "" {
			failedStep = step.Name
		}
	}
	return failedStep, log
}

func (j workflowJob) step(script string, variables []string) (output string, err error) {
	command := exec.CommandContext(j.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	command.Env = variables
	pipe, err := command.StdoutPipe()
	if command.Stderr = command.Stdout; err == nil {
		err = command.Start()
	}
	if err != nil {
		j.Fatal(err)
	}
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if output += lines.Text() + "\n"; j.cancelAt != "" && strings.Contains(lines.Text(), j.cancelAt) {
			_ = command.Process.Signal(syscall.SIGINT) // as the runner does: to the step's own process only
		}
	}
	return output, command.Wait()
}
