package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// shell runs a script in $DIR, and returns what it prints.
func (b bench) shell(script string) string {
	b.Helper()
	command := exec.CommandContext(b.Context(), "sh", "-ec", script)
	command.Dir = b.variables["DIR"]
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=test",
		"GIT_COMMITTER_NAME=test", "EMAIL=test@example.com")
	output, err := command.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestBisectGoesFromAFailedGateToTheCommitDespiteAnInterruption(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	b := newBench(t)
	b.choosePort()
	commits := strings.Fields(b.shell(`git init -q repo; cd repo
		for tpot in 2ms broken 2ms 60ms 60ms; do
			echo $tpot >tpot; git add tpot; git commit -q --allow-empty -m "Take $tpot"; git rev-parse HEAD
		done
		echo unsaved >tpot`))
	const serve = notePID + simServer + `--ttft 1ms --tpot \$(git -C $DIR/repo show {commit}:tpot)`
	night := func(code int, commit string) string {
		stdout, _ := b.exits(code, `run --name nightly --check nightly --concurrency 2,4 --engine-commit `+commit+
			quickLoad+`--start "`+strings.ReplaceAll(serve, "{commit}", commit)+`"`)
		return stdout
	}
	night(exitNoHistory, commits[0])
	printed := regexp.MustCompile(`perfdb (bisect .* --point \d) --repo`).FindStringSubmatch(night(exitGateFailed, commits[4]))
	if printed == nil {
		t.Fatal("the failed gate prints no command")
	}
	b.exits(exitGateFailed, "status", printed[0])

	const start = ` --start "` + serve + `"`
	b.exits(0, printed[1]+" --repo $DIR/repo --dry-run", "(4 commits) takes about")
	code, stderr := b.interrupt(syscall.SIGINT, printed[1]+" --repo $DIR/repo"+start, "starting the server", 3)
	resume := regexp.MustCompile(`kept 2 launches; to go on: perfdb (bisect --resume \w+)`).FindStringSubmatch(stderr)
	if code != exitInterrupted || resume == nil {
		t.Fatalf("exit code %d\n%s", code, stderr)
	}
	b.requireNoSurvivors()
	b.exits(1, "run --resume bisect"+start, "perfdb bisect --resume")

	stdout, _ := b.exits(0, resume[1]+" --json"+start, "launch 3 of at most 60")
	var got struct {
		Culprit, Parent string
		Candidates      []string
		ChangePct       float64 `json:"change_pct"`
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatal(err)
	}
	if got.Culprit != commits[3] || got.Parent != commits[2] || got.ChangePct > -50 ||
		!slices.Equal(got.Candidates, commits[3:4]) {
		t.Errorf("want %s: %s", commits[3], stdout)
	}
	b.requireNoSurvivors()
	b.holds(`select count(distinct study_id), count(distinct workload_id), bool_and(engine_commit = tags['commit'])
		from results where study_id is not null and status = 'ok'`, "1,1,true")
	b.exits(exitGateFailed, "status", "1 series")
	if left := b.shell("cd repo; git rev-parse HEAD; cat tpot"); left != commits[4]+"\nunsaved" {
		t.Errorf("the checkout has changed: %s", left)
	}
}

func TestBisectRefusesBeforeAnyLaunch(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	const bisect = "bisect --versions 1,2,3 "
	b.exits(2, bisect, "needs --start")
	b.exits(2, bisect+"--start false", "no {commit}")
	b.exits(2, bisect+"--start 'false {commit}' --budget 5", "too small")
	b.exits(2, bisect+"--start 'false {commit}' --point 1", "0 to 0")
	b.exits(2, bisect+"--start 'false {commit}' --metric slo_output_tok_s", "needs --slo")
	b.exits(1, bisect+"--start 'false {commit}' 3fa9c1", "no run matches")
}

func TestRepeatAutoStopsAtAVerdictThatCompareRepeats(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.choosePort()
	const start = ` --start "` + notePID + simServer + `--ttft 1ms --tpot {t}"`
	const sweep = "run --name auto --repeat auto --sweep t=100ms,2ms --concurrency 4" + quickLoad + start
	b.exits(2, sweep+" --budget 5", "too small")
	b.exits(2, "run --repeat auto"+start, "needs two")
	b.exits(2, "run --budget 9", "is for --repeat auto")
	b.exits(0, sweep+" --dry-run", "may go on to 20 launches")

	if code, stderr := b.interrupt(syscall.SIGINT, sweep, "starting the server", 4); code != exitInterrupted {
		t.Fatalf("exit code %d\n%s", code, stderr)
	}
	stdout, _ := b.exits(0, "run --resume auto"+start, "launch 4 of at most 20", "allow for --repeat auto")
	b.requireNoSurvivors()
	b.holds(`select count(distinct run_id), count(*) < 20, count(*) = count(distinct launch_id), min(run_status)
		from results`, "2,true,true,complete")
	compared, _ := b.exits(0, "compare auto", "higher output throughput")
	if !strings.HasSuffix(stdout, compared) {
		t.Errorf("run said\n%s\nand compare says\n%s", stdout, compared)
	}
	b.exits(1, "run --resume auto"+start, "nothing to resume")
}
