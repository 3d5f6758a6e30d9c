package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A pullRequest has a bucket with the nightly history, and comments that testdata/gh keeps.
type pullRequest struct {
	bench
	comments string
}

// Others have commented already, so the workflow's own comment is on a later page.
const earlierComments = `[
	{"id": 1, "user": {"login": "a-person"}, "body": "> <!-- perfdb check -->"},
	{"id": 2, "user": {"login": "github-actions[bot]"}, "body": "coverage"}]`

// push runs both jobs for a commit, and returns the step that failed and the workflow's one comment.
func (p pullRequest) push(commit, server string) (failedStep, comment string) {
	p.Helper()
	p.choosePort()
	outputs := filepath.Join(p.TempDir(), "outputs")
	variables := []string{
		"PERFDB_REMOTE=" + p.variables["PERFDB_REMOTE"], "SERVER=perfdb sim --port " + p.variables["PORT"] + " " + server,
		"WORKLOAD=" + oneRequest, "NUMBER=7", "COMMIT=" + commit, "GITHUB_RUN_ID=1", "GITHUB_OUTPUT=" + outputs,
	}
	failedStep, _ = workflowJob{T: p.T, file: "pull-request.yml", name: "measure", variables: variables}.run()

	written, _ := os.ReadFile(outputs) // a job that failed early has none
	variables = append(variables, "REPORT="+strings.TrimSpace(strings.TrimPrefix(string(written), "report=")),
		"COMMENTS="+p.comments, "PATH="+absolute(p.T, "testdata")+":"+os.Getenv("PATH"))
	if failed, log := (workflowJob{T: p.T, file: "pull-request.yml", name: "comment", variables: variables}).run(); failed != "" {
		p.Fatalf("no comment:\n%s", log)
	}
	var comments []struct{ Body string }
	text, err := os.ReadFile(p.comments)
	if err == nil {
		err = json.Unmarshal(text, &comments)
	}
	if err != nil || len(comments) != 3 || comments[0].Body != "> <!-- perfdb check -->" || comments[1].Body != "coverage" {
		p.Fatalf("%v: want the two of others and one of its own in\n%s", err, text)
	}
	return failedStep, comments[2].Body
}

func TestPullRequestWorkflow(t *testing.T) {
	if !fullDrills() {
		t.Skip("it measures in real time, and needs jq; set PERFDB_DRILLS=1")
	}
	t.Parallel()
	p := pullRequest{newBench(t), filepath.Join(t.TempDir(), "comments.json")}
	p.variables["PERFDB_REMOTE"] = filepath.Join(p.variables["DIR"], "bucket")
	if err := os.WriteFile(p.comments, []byte(earlierComments), 0o666); err != nil {
		t.Fatal(err)
	}
	for i, test := range []struct{ server, failedStep, begins string }{
		{fastServer, "Check", "**? There is no history"},
		{fastServer, "", "**✓ The gate (nightly) passes"},
		{slowServer, "Check", "**✗ The gate (nightly) fails"},
		{"--no-such-flag", "Measure", "**✗ Performance was not checked"},
	} {
		if i == 1 {
			if failedStep, log := (night{bench: p.bench, server: usualServer, workload: oneRequest}).run(); failedStep != "" {
				t.Fatal(log)
			}
		}
		commit := "abcdef" + strconv.Itoa(i)
		failedStep, comment := p.push(commit, test.server)
		if failedStep != test.failedStep || !strings.HasPrefix(comment, test.begins) || !strings.Contains(comment, "For "+commit) {
			t.Errorf("push %d: step %q failed, want %q and %q in\n%s", i, failedStep, test.failedStep, test.begins, comment)
		}
	}
}
