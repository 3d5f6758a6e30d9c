package remote

import (
	"context"
	"errors"
	"io/fs"
	"os"
)

// A Condition says what is at a location.
type Condition int

// The conditions.
const (
	NoFolder   Condition = iota
	Unclaimed            // nothing has been pushed there
	Claimed              // it has a FORMAT
	LostFormat           // it has a log, which is only written after a FORMAT
)

// Probe looks at a location, and changes nothing.
func Probe(ctx context.Context, location Location) (Condition, error) {
	if dir := location.Folder(); dir != "" {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return NoFolder, nil
		} else if err != nil {
			return NoFolder, err
		}
	}
	bucket, err := Open(ctx, location, false)
	if err != nil {
		return Unclaimed, err
	}
	defer bucket.Close()
	if stated, err := bucket.checkFormat(ctx); stated || err != nil {
		return Claimed, err
	}
	log, err := bucket.list(ctx, logFolder)
	if len(log) == 0 {
		return Unclaimed, err
	}
	if stated, err := bucket.checkFormat(ctx); stated || err != nil { // a first push may be under way
		return Claimed, err
	}
	return LostFormat, nil
}
