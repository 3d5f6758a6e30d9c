package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"perfdb/internal/output/view"
	"perfdb/schema"
)

// storedRuns returns the runs of a REF that is about to change them, so no file will do.
func (e *environment) storedRuns(ctx context.Context, ref string) ([][]schema.Result, error) {
	e.queryOptions.ReadFile = func(_ context.Context, path string) ([]schema.Result, error) {
		return nil, fmt.Errorf("%s is a path, and only stored runs can change; perfdb list shows them", path)
	}
	selection, err := e.selectRuns(ctx, ref)
	return selection.Runs(), err
}

func runIDs(runs [][]schema.Result) []string {
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run[0].RunID
	}
	return ids
}

// confirm shows runs and asks whether to do verb to them.
func (e *environment) confirm(verb string, runs [][]schema.Result) error {
	const shown = 20
	count := view.Count(len(runs), "run")
	e.log.Runs(runs[max(0, len(runs)-shown):])
	if len(runs) > shown {
		e.log.Notef("and %s", view.Count(len(runs)-shown, "older run"))
	}
	if !isTerminal(e.stdin) {
		return usageErrorf("there is no terminal to ask in; add --yes to %s %s", strings.ToLower(verb), count)
	}
	fmt.Fprintf(e.log, "%s %s? [y/N] ", verb, count)
	reply, _ := bufio.NewReader(e.stdin).ReadString('\n') // no reply is no
	if reply = strings.ToLower(strings.TrimSpace(reply)); reply != "y" && reply != "yes" {
		return errors.New("nothing was changed")
	}
	return nil
}
