package main

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"perfdb/internal/sim"
)

// The changes of speed are far beyond what a busy machine adds.
const (
	oneRequest  = "--isl 8 --osl 2 --requests 1 --concurrency 1 --warmup 0"
	usualServer = "--ttft 400ms --tpot 400ms"
	fastServer  = "--ttft 100ms --tpot 150ms"
	slowServer  = "--ttft 2s --tpot 2s"
)

// A night is one of a night's jobs, on a machine with nothing on it.
type night struct {
	bench
	number           int
	job, setup       string // the defaults are measure and one-gpu
	server, workload string
	maxAge           string // the default is 12h
	cancelAt         string // what the job prints when it is cancelled
}

// run returns the first step that fails.
func (n night) run() (failedStep, log string) {
	n.choosePort()
	return workflowJob{T: n.T, file: "nightly.yml", name: cmp.Or(n.job, "measure"), cancelAt: n.cancelAt, variables: []string{
		"PERFDB_REMOTE=" + n.variables["PERFDB_REMOTE"], "WEBHOOK=" + n.variables["WEBHOOK"],
		"SERVER=perfdb sim --port " + n.variables["PORT"] + " " + n.server, "WORKLOAD=" + n.workload,
		"SETUP=" + cmp.Or(n.setup, "one-gpu"), "GITHUB_RUN_ID=" + strconv.Itoa(n.number),
		"MAX_AGE=" + cmp.Or(n.maxAge, "12h"), "SENT=" + filepath.Join(n.variables["DIR"], "cached.json"),
	}}.run()
}

// serveWebhook sets $WEBHOOK to a stand-in for a chat's, and returns the messages that it gets.
func (b bench) serveWebhook() chan string {
	messages := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var message struct{ Text string }
		if err := json.NewDecoder(request.Body).Decode(&message); err != nil || request.Header.Get("Content-Type") != "application/json" {
			b.Errorf("the webhook got no JSON: %v", err)
		}
		messages <- message.Text
	}))
	b.Cleanup(server.Close)
	b.variables["WEBHOOK"] = server.URL
	return messages
}

func TestNightlyWorkflowAlertsOnce(t *testing.T) {
	if !fullDrills() {
		t.Skip("it plays many nights in real time, and needs jq and curl; set PERFDB_DRILLS=1")
	}
	t.Parallel()
	b := newBench(t)
	b.variables["PERFDB_REMOTE"] = filepath.Join(b.variables["DIR"], "bucket")
	messages := b.serveWebhook()
	const model = ` 'a/"<!b>&@c'`
	const series = `nightly, a/"&lt;!b&gt;&amp;@` + "\u200bc"
	webhook := b.variables["WEBHOOK"]
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	// Without a server nothing is measured, as when only the last job is run again.
	for i, test := range []struct{ server, webhook, maxAge, alert string }{
		{server: "--ttft 700ms --tpot 700ms"},
		{server: usualServer},
		{server: slowServer, webhook: down.URL},
		{server: slowServer, alert: "✗ " + series + " is regressed: -"},
		{},
		{server: "--ttft 250ms --tpot 250ms", alert: "✓ " + series + " has recovered"},
		{},
		{server: fastServer},
		{maxAge: "1ms", alert: "✗ " + series + " is stale"},
		{maxAge: "1ms"},
	} {
		var measured string
		if test.server != "" {
			_, measured = night{bench: b, number: i, server: test.server + model, workload: oneRequest}.run()
		}
		b.variables["WEBHOOK"] = cmp.Or(test.webhook, webhook)
		_, log := night{bench: b, number: i, job: "status", maxAge: test.maxAge}.run()
		var alerts []string
		for len(messages) > 0 {
			alerts = append(alerts, <-messages)
		}
		if test.alert == "" && len(alerts) > 0 || test.alert != "" && (len(alerts) != 1 || !strings.HasPrefix(alerts[0], test.alert)) {
			t.Fatalf("night %d: got %q, want %q\n%s%s", i, alerts, test.alert, measured, log)
		}
	}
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
	b.serveWebhook()
	for i, test := range []struct {
		night
		failedStep, says string
	}{
		{night{server: usualServer, workload: oneRequest}, "", "::notice::There is no history"},
		{night{server: "--ttft 1ms --tpot 1ms", workload: strings.Replace(oneRequest, "--osl 2", "--osl 2,8000", 1), cancelAt: "[1/2]"}, "Measure", "pushed 1 new run"},
		{night{server: slowServer, workload: oneRequest}, "Check", "output_tok_s"},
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

	// The job leaves another series in the bucket.
	b.serve(sim.Config{})
	b.exits(0, "run --url $URL --name other --push "+oneRequest)

	// A second setup, here of another model, starts its own series, and does not hide the first one's regression.
	second := night{bench: b, number: 3, setup: "second", server: fastServer + " other/model", workload: oneRequest}
	if failedStep, log := second.run(); failedStep != "" || !strings.Contains(log, "::notice::There is no history") {
		t.Fatalf("the second setup: step %q failed in\n%s", failedStep, log)
	}
	if failedStep, log := (night{bench: b, job: "status"}).run(); failedStep != "Status" || !strings.Contains(log, "2 series: 1 regressed, 1 new") ||
		!strings.Contains(log, "pulled 4 new runs") {
		t.Fatalf("the status: step %q failed in\n%s", failedStep, log)
	}
}
