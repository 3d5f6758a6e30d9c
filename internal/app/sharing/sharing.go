// Package sharing pushes a warehouse's runs to a remote, and pulls them from one.
package sharing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/app"
	"perfdb/internal/warehouse"
	"perfdb/internal/warehouse/remote"
	"perfdb/internal/warehouse/store"
)

// A Remote is the other end of a warehouse's transfers.
type Remote struct {
	Warehouse *store.Warehouse
	URL       string // as the user gave it; the first that works is remembered
	Default   string // used without a URL, before the remembered one
	Remember  bool   // remember URL in place of an earlier one, and take it as it is found
	Force     bool   // push also what undoes a change that the warehouse has not seen
	Progress  remote.Progress
}

// Locate chooses the address and checks its form, without contacting it.
func (r Remote) Locate() (remote.Location, error) {
	address := cmp.Or(r.URL, r.Default)
	if address == "" {
		var err error
		address, err = r.Warehouse.Remote()
		if err != nil {
			return remote.Location{}, err
		}
	}
	if address == "" {
		return remote.Location{}, app.UsageErrorf("warehouse %s remembers no remote; "+
			"give a URL, as s3://bucket/prefix or file:///folder, or set PERFDB_REMOTE", r.Warehouse.Dir())
	}
	location, err := remote.Parse(address)
	if err != nil {
		return location, app.UsageErrorf("%w", err)
	}
	return location, nil
}

// Push uploads the runs named, or with nil all.
func (r Remote) Push(ctx context.Context, runIDs []string) (Transfer, error) {
	location, err := r.Locate()
	if err != nil {
		return Transfer{}, err
	}
	condition, err := r.reach(ctx, location)
	if err != nil {
		return Transfer{}, err
	}
	bucket, err := remote.Open(ctx, location, true)
	if err != nil {
		return Transfer{}, err
	}
	defer bucket.Close()
	options := remote.PushOptions{Only: runIDs, Progress: r.Progress, HoldStale: !r.Force}
	report, err := bucket.Push(ctx, r.Warehouse, options)
	if err == nil {
		r.noteCondition(location, remote.Claimed)
	}
	if err == nil && runIDs == nil && condition != remote.Claimed {
		report.Warnings = append(report.Warnings, warnOfPart(r.Warehouse)...)
	}
	return r.finish(pushing, location, report, err)
}

// PullOptions narrow a pull.
type PullOptions struct {
	NoRequests bool
	// Ref, if set, chooses the runs to fetch. Select then applies it to the results of all
	// the remote's, which are in packs in dir: run ids, by the path of their pack.
	Ref    string
	Select func(ctx context.Context, dir string, packs map[string][]string, ref string) (runIDs []string, err error)
	// AllowEmpty takes it for no error that Ref selects nothing, as on a job's first night.
	AllowEmpty bool
}

// Pull downloads the runs that the warehouse lacks, and later changes to those that it has.
func (r Remote) Pull(ctx context.Context, options PullOptions) (Transfer, error) {
	location, err := r.Locate()
	if err != nil {
		return Transfer{}, err
	}
	transfer, err := r.pullFrom(ctx, location, options)
	transfer.Warnings = append(transfer.Warnings, warnOfPartialSource(location)...)
	return transfer, r.withWayOut(ctx, location, transfer, err)
}

func (r Remote) pullFrom(ctx context.Context, location remote.Location, options PullOptions) (Transfer, error) {
	condition, err := r.reach(ctx, location)
	if err == nil {
		err = r.keepRemainder(location, condition)
	}
	if err != nil {
		return Transfer{}, err
	}
	// A job's settings name its remote before the first push. A URL that is typed may be misspelt.
	if condition == remote.NoFolder && r.URL == "" && (options.Ref == "" || options.AllowEmpty) {
		warning := fmt.Sprintf("%s does not exist, so there is nothing to pull; "+
			"the first push makes it, and otherwise check that it is mounted", location)
		return r.finish(pulling, location, remote.Report{Warnings: []string{warning}}, nil)
	}
	bucket, err := remote.Open(ctx, location, false)
	if err != nil {
		return Transfer{}, err
	}
	defer bucket.Close()
	pull := remote.PullOptions{NoRequests: options.NoRequests, Ref: options.Ref, Progress: r.Progress}
	if options.Ref != "" {
		pull.Choose = func(ctx context.Context, all store.Remainder) ([]string, error) {
			packs := map[string][]string{}
			for _, part := range all.Parts {
				packs[store.PackPath(all.Dir, part.Sum)] = part.RunIDs
			}
			runIDs, err := options.Select(ctx, all.Dir, packs, options.Ref)
			if err != nil {
				return nil, refError{err}
			}
			return runIDs, nil
		}
	}
	if condition == remote.Claimed { // even if this pull fails, the next must not take an unmounted share for empty
		r.noteCondition(location, condition)
	}
	report, err := bucket.Pull(ctx, r.Warehouse, pull)
	if errors.Is(err, warehouse.ErrNoMatch) {
		shared := english.Plural(report.Shared, "run", "")
		err = refError{fmt.Errorf("%w %q among the %s in %s", warehouse.ErrNoMatch, options.Ref, shared, location)}
		if options.AllowEmpty {
			report.Warnings = append(report.Warnings, err.Error())
			err = nil
		}
	}
	if err == nil {
		r.noteCondition(location, condition)
	}
	return r.finish(pulling, location, report, err)
}

// finish remembers a URL that worked, and adds to the error what is left to do.
func (r Remote) finish(way direction, location remote.Location, report remote.Report, err error) (Transfer, error) {
	transfer := Transfer{Report: report, Location: location, Finished: err == nil, direction: way}
	if transfer.Finished && r.isNewDefault(location) {
		if err := r.Warehouse.SetRemote(location.URL()); err != nil {
			transfer.Warnings = append(transfer.Warnings, "cannot remember the URL: "+err.Error())
		} else {
			transfer.Remembered = true
		}
	}
	if err != nil && len(report.Changes) > 0 {
		err = fmt.Errorf("%w\nwhat was %sed is kept, and another perfdb %[2]s goes on from there", err, way.verb)
	}
	if len(report.Damaged) > 0 {
		count := english.Plural(len(report.Damaged), "run", "")
		err = errors.Join(err, fmt.Errorf("left out %s:\n%s", count, strings.Join(report.Damaged, "\n")))
	}
	if len(report.Stale) > 0 {
		err = errors.Join(err, fmt.Errorf("held back %s, changed here without the remote's newer changes:\n%s\n"+
			"then push again, or overwrite the remote's with perfdb push --force",
			english.Plural(len(report.Stale), "run", ""), strings.Join(report.Stale, "\n")))
	}
	return transfer, err
}

func (r Remote) isNewDefault(location remote.Location) bool {
	known, err := r.Warehouse.Remote()
	if r.URL == "" || err != nil || known == location.URL() {
		return false
	}
	return known == "" || r.Remember
}
