package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"perfdb/internal/app/keeping"
	"perfdb/internal/output/view"
	"perfdb/query"
	"perfdb/schema"
)

// keeper returns what changes the stored runs. Unless yes is set, it asks before it does verb to them.
func (e *environment) keeper(verb string, yes bool) (keeping.Keeper, error) {
	db, err := e.openQuery(query.Options{ReadFile: keeping.RefuseFile})
	keeper := keeping.Keeper{Store: e.store, Runs: db}
	if !yes {
		keeper.Confirm = func(runs [][]schema.Result) error { return e.confirm(verb, runs) }
	}
	return keeper, err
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
	if !e.ask(context.Background(), verb+" "+count+"?") {
		return errors.New("nothing was changed")
	}
	return nil
}

// ask reports whether the reply is yes. No reply is no, and so is Ctrl-C.
func (e *environment) ask(ctx context.Context, question string) bool {
	fmt.Fprintf(e.log, "%s [y/N] ", question)
	replies := make(chan string, 1)
	go func() {
		reply, _ := bufio.NewReader(e.stdin).ReadString('\n')
		replies <- strings.ToLower(strings.TrimSpace(reply))
	}()
	select {
	case reply := <-replies:
		return reply == "y" || reply == "yes"
	case <-ctx.Done():
		return false
	}
}
