package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"perfdb/internal/app/sharing"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/remote"
	"perfdb/internal/warehouse/store"
)

const remoteHelp = `URL is s3://bucket/prefix, gs://bucket/prefix, file:///folder or ./folder, with the
credentials that the cloud's own tools use. The first URL that works is remembered in the
warehouse, and $PERFDB_REMOTE goes before that, so it can be left out.`

// remoteFlags are what push and pull have in common.
type remoteFlags struct {
	url      string
	remember bool
}

func (f *remoteFlags) bind(command *cobra.Command, env *environment) {
	command.Flags().BoolVar(&f.remember, "remember", false, "make URL the default in place of the one remembered")
	bindFormat(command, env)
}

func (f remoteFlags) open(env *environment) (sharing.Remote, error) {
	warehouse, err := env.warehouse()
	return sharing.Remote{
		Warehouse: warehouse, URL: f.url, Default: env.getenv("PERFDB_REMOTE"), Remember: f.remember,
	}, err
}

// locateRemote chooses the given URL, else PERFDB_REMOTE, else the remembered one.
func (e *environment) locateRemote(given string) (remote.Location, error) {
	if given != "" { // this needs no warehouse
		return sharing.Remote{URL: given}.Locate()
	}
	target, err := remoteFlags{}.open(e)
	if err != nil {
		return remote.Location{}, err
	}
	return target.Locate()
}

// transfer shows the progress of a push or a pull, and warns of what it met.
func (f remoteFlags) transfer(
	env *environment, move func(sharing.Remote) (sharing.Transfer, error),
) (sharing.Transfer, error) {
	target, err := f.open(env)
	if err != nil {
		return sharing.Transfer{}, err
	}
	counter := render.NewCounter(env.log, env.log.Color)
	target.Progress = func(done, total int, bytes int64) { counter.Set(done, total, ", "+humanize.Bytes(uint64(bytes))) }
	transfer, err := move(target)
	counter.Close()
	env.log.Warnings(transfer.Warnings...)
	if transfer.Remembered {
		env.log.Notef("remembered %s, so push and pull need no URL from now on", transfer.Location)
	}
	return transfer, err
}

// The kinds of change, with their words for people and their JSON keys.
var changeNames = []struct {
	kind        store.Change
	phrase, key string
}{
	{store.Added, "new run", "added"},
	{store.Corrected, "correction", "corrected"},
	{store.Removed, "removal", "removed"},
	{store.Restored, "restored run", "restored"},
	{store.Completed, "completed run", "completed"},
}

// printTransfer says what moved, as "pushed 2 new runs (48 kB) to s3://team".
func printTransfer(out *render.Output, verb, preposition string, report sharing.Transfer) {
	if !report.Finished && len(report.Changes) == 0 {
		return
	}
	location := report.Location
	columns, row := []string{"remote"}, []any{location.String()}
	var phrases []string
	for _, name := range changeNames {
		count := report.Count(name.kind)
		columns, row = append(columns, name.key), append(row, int64(count))
		if count > 0 && name.kind == store.Completed {
			phrases = append(phrases, "missing files of "+view.Count(count, "run"))
		} else if count > 0 {
			phrases = append(phrases, view.Count(count, name.phrase))
		}
	}
	switch {
	case !out.ForPeople():
		out.Data(append(columns, "bytes", "remote_runs"), [][]any{append(row, report.Bytes, int64(report.Shared))})
	case len(phrases) == 0:
		out.Line(view.Plain, fmt.Sprintf("%sed nothing new %s %s, which holds %s", verb, preposition, location, view.Count(report.Shared, "run")))
	default:
		out.Line(view.Plain, fmt.Sprintf("%sed %s (%s) %s %s", verb, strings.Join(phrases, ", "), humanize.Bytes(uint64(report.Bytes)), preposition, location))
	}
}
