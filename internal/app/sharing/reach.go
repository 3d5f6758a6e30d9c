package sharing

import (
	"context"
	"fmt"

	"perfdb/internal/warehouse/remote"
	"perfdb/internal/warehouse/store"
)

// reach refuses a remote that had a FORMAT and has none. That is how a share looks
// when it is not mounted, and a push would then fill this machine's own disk.
func (r Remote) reach(ctx context.Context, location remote.Location) (remote.Condition, error) {
	condition, err := remote.Probe(ctx, location)
	if err != nil || condition == remote.Claimed || r.Remember {
		return condition, err
	}
	if condition == remote.LostFormat {
		return condition, fmt.Errorf("%s holds runs, but has lost its file FORMAT; "+
			"check what else is gone, and then push with --remember, which writes it again", location)
	}
	if r.Warehouse.Knows(location.URL()) != store.RemoteInUse {
		return condition, nil
	}
	problem := "has no FORMAT"
	if condition == remote.NoFolder {
		problem = "does not exist"
	}
	return condition, fmt.Errorf("%s %s, though this warehouse has used it before; check that it is mounted, "+
		"or push with --remember to make it anew", location, problem)
}

// noteCondition may fail, as in a read-only warehouse, which then only cannot miss the remote.
func (r Remote) noteCondition(location remote.Location, condition remote.Condition) {
	state := store.RemoteEmpty
	if condition == remote.Claimed {
		state = store.RemoteInUse
	}
	_ = r.Warehouse.NoteRemote(location.URL(), state)
}
