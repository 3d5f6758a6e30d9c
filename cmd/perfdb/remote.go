package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/remote"
	"perfdb/internal/warehouse/store"
)

const remoteHelp = `URL is s3://bucket/prefix, gs://bucket/prefix, file:///folder or ./folder, with the
credentials that the cloud's own tools use. The first URL that works is remembered in the
warehouse, and $PERFDB_REMOTE goes before that, so it can be left out.`

// A transfer is what push and pull have in common.
type transfer struct {
	url      string
	remember bool
}

func (t *transfer) bind(command *cobra.Command, env *environment) {
	command.Flags().BoolVar(&t.remember, "remember", false, "make URL the default in place of the one remembered")
	bindFormat(command, env)
}

// locateRemote chooses the given URL, else PERFDB_REMOTE, else the remembered one.
func (e *environment) locateRemote(given string) (remote.Location, error) {
	address := cmp.Or(given, e.getenv("PERFDB_REMOTE"))
	if address == "" {
		warehouse, err := e.warehouse()
		if err == nil {
			address, err = warehouse.Remote()
		}
		if err != nil {
			return remote.Location{}, err
		} else if address == "" {
			return remote.Location{}, usageErrorf("warehouse %s remembers no remote; give a URL, as s3://bucket/prefix or file:///folder, or set PERFDB_REMOTE", warehouse.Dir())
		}
	}
	location, err := remote.Parse(address)
	return location, withCode(exitUsage, err)
}

type move func(*remote.Bucket, *store.Warehouse, remote.Progress) (remote.Report, error)

// conduct opens both ends, shows the progress and warns of what the move met.
func (t transfer) conduct(ctx context.Context, env *environment, location remote.Location, create bool, move move) (remote.Report, error) {
	warehouse, err := env.warehouse()
	if err != nil {
		return remote.Report{}, err
	}
	bucket, err := remote.Open(ctx, location, create)
	if err != nil {
		return remote.Report{}, err
	}
	defer bucket.Close()
	counter := render.NewCounter(env.log, env.log.Color)
	report, err := move(bucket, warehouse, func(done, total int, bytes int64) {
		counter.Set(done, total, ", "+humanize.Bytes(uint64(bytes)))
	})
	counter.Close()
	env.log.Warnings(report.Warnings...)
	if err == nil {
		t.rememberURL(env, location)
	}
	return report, err
}

func (t transfer) rememberURL(env *environment, location remote.Location) {
	known, err := env.store.Remote()
	if t.url == "" || err != nil || known == location.URL() || known != "" && !t.remember {
		return
	}
	if err := env.store.SetRemote(location.URL()); err != nil {
		env.log.Warnings("cannot remember the URL: " + err.Error())
	} else {
		env.log.Notef("remembered %s, so push and pull need no URL from now on", location)
	}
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
func printTransfer(out *render.Output, verb, preposition string, location remote.Location, report remote.Report) {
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

// transferError says what is left to do after a push or a pull.
func transferError(verb string, report remote.Report, err error) error {
	if err != nil && len(report.Changes) > 0 {
		err = fmt.Errorf("%w\nwhat was %sed is kept, and another perfdb %[2]s goes on from there", err, verb)
	}
	if len(report.Damaged) > 0 {
		err = errors.Join(err, fmt.Errorf("left out %s:\n%s", view.Count(len(report.Damaged), "run"), strings.Join(report.Damaged, "\n")))
	}
	return err
}
