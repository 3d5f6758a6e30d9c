package main

import (
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"perfdb/internal/app/sharing"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/remote"
)

// remoteFlags are what push and pull have in common.
type remoteFlags struct {
	url      string
	remember bool
}

func (f *remoteFlags) bind(command *cobra.Command, env *environment) {
	command.Flags().BoolVar(&f.remember, "remember", false,
		"remember this URL in place of the earlier one, even if it holds no runs yet")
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
	counter := render.NewCounter(env.log, env.canRedraw())
	target.Progress = func(done, total int, bytes int64) { counter.Set(done, total, ", "+humanize.Bytes(uint64(bytes))) }
	transfer, err := move(target)
	counter.Close()
	env.log.Warnings(transfer.Warnings...)
	if transfer.Remembered {
		env.log.Notef("remembered %s, so push and pull need no URL from now on", transfer.Location)
	}
	return transfer, err
}

func printTransfer(out *render.Output, transfer sharing.Transfer) {
	if !transfer.Finished && len(transfer.Changes) == 0 {
		return
	}
	if out.ForPeople() {
		out.Line(view.Plain, transfer.Summary())
	} else {
		out.Data(transfer.Record())
	}
}
