package sharing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"perfdb/internal/warehouse/remote"
	"perfdb/internal/warehouse/store"
)

// This file looks after a warehouse that has only some of a remote's runs.

// keepRemainder refuses, even with --remember, to take a share that is not mounted for
// one with nothing left on it. Gates would then pass on the runs that are here.
func (r Remote) keepRemainder(location remote.Location, condition remote.Condition) error {
	isEmpty := condition == remote.NoFolder || condition == remote.Unclaimed
	if isEmpty && r.Warehouse.Knows(location.URL()) == store.RemoteInUse && r.Warehouse.RemainderDir(location.URL()) != "" {
		return fmt.Errorf("%s is empty, though the last pull left runs there; check that it is mounted", location)
	}
	return nil
}

// A refError is the fault of a pull's REF, and not of its remote.
type refError struct{ error }

func (e refError) Unwrap() error { return e.error }

// withWayOut adds to the error of a pull what to do if none can finish, since gates keep asking for one.
func (r Remote) withWayOut(ctx context.Context, location remote.Location, pulled Transfer, err error) error {
	dir := r.Warehouse.RemainderDir(location.URL())
	_, isOfRef := errors.AsType[refError](err)
	if err == nil || dir == "" || isOfRef && len(pulled.Damaged) == 0 || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w\ngates refuse a history that may lack runs of this remote; "+
		"if those are lost for good, delete %s, and gates go by the runs that are here", err, dir)
}

// warnOfPartialSource looks into a remote that is another warehouse's folder.
func warnOfPartialSource(location remote.Location) []string {
	if location.Folder() == "" {
		return nil
	}
	source, err := store.Open(location.Folder())
	if err != nil { // which the pull has reported
		return nil
	}
	return warnOfPart(source)
}

// warnOfPart says where the rest of a warehouse's history is, of which the gates on a copy of its runs know nothing.
func warnOfPart(source *store.Warehouse) (warnings []string) {
	remainders, _ := source.Remainders() // that warehouse's own gates report this
	if len(remainders) == 0 {
		return nil
	}
	isHere, _ := source.Here() // as above
	isLeft := func(runID string) bool { return !isHere[runID] }
	hasLeft := func(part store.PackPart) bool { return slices.ContainsFunc(part.RunIDs, isLeft) }
	for _, left := range remainders {
		if left.URL != "" && (left.Unknown || slices.ContainsFunc(left.Parts, hasLeft)) {
			warnings = append(warnings, fmt.Sprintf("warehouse %s has only some of the runs of %s, "+
				"so a history that is copied from it may lack runs", source.Dir(), left.URL))
		}
	}
	return warnings
}
