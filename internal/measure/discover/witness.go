package discover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/setup"
)

// A ReplacedError means that another server answers where one was found.
type ReplacedError struct {
	Address string
	Change  string
}

func (e *ReplacedError) Error() string {
	return fmt.Sprintf("the server at %s was restarted or replaced (%s)", e.Address, e.Change)
}

// CheckSame asks each server again who it is, and returns a *ReplacedError for
// one that is another. A server that does not answer is not replaced.
func (f Found) CheckSame(ctx context.Context) error {
	for _, w := range f.witnesses {
		if change := w.change(ctx); change != "" {
			return &ReplacedError{Address: w.client.String(), Change: change}
		}
	}
	return nil
}

// A witness remembers one server well enough to tell it from its successor.
type witness struct {
	host        machine
	client      *endpoint.Client
	servedModel string
	said        serverFacts
	local       localServer
	isSlow      bool // a route of it hangs, which is not worth waiting for at each point
}

// Behind a balancer the replicas answer in turn or at random. A successor gives the
// same new answer every time, which two replicas do by chance once in 65,536 checks.
const confirmations = 16

func (w witness) change(ctx context.Context) string {
	if w.local.life != "" && w.host.life(ctx, w.local.pid) != w.local.life && w.answers(ctx) {
		return fmt.Sprintf("process %d has ended, and another answers", w.local.pid)
	}
	change := w.askAgain(ctx)
	for i := 1; i < confirmations && change != ""; i++ {
		if i%2 == 0 { // an equal number of requests each time could come round to one replica
			w.answers(ctx)
		}
		if w.askAgain(ctx) != change {
			return ""
		}
	}
	return change
}

func (w witness) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_, err := w.client.Models(ctx)
	_, isSilent := errors.AsType[*endpoint.UnreachableError](err)
	return !isSilent
}

// askAgain describes what the server now says otherwise. It asks for no more than it needs.
func (w witness) askAgain(ctx context.Context) string {
	now := newServerFacts()
	switch {
	case w.said.started > 0:
		now.addMetrics(ctx, w.client)
	case w.isSlow:
	default:
		now = askServer(ctx, w.client, w.servedModel)
		if w.said.fingerprint != nil {
			now.addFingerprint(ctx, w.client)
		}
	}
	before, after := w.said.marks(), now.marks()
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if a, b := before[name], after[name]; a != "" && b != "" && a != b {
			changes = append(changes, fmt.Sprintf("%s %s → %s", name, a, b))
		}
	}
	return strings.Join(changes, ", ")
}

// marks returns what stays the same for one life of a server. What is unknown is "".
func (f serverFacts) marks() map[string]string {
	marks := map[string]string{"random seed": f.seed}
	maps.Copy(marks, f.flags)
	maps.Copy(marks, f.settings)
	// A column is held only against what the same route said, since two may spell it differently.
	for column, value := range map[string]string{
		"engine": f.Engine, "engine_version": f.EngineVersion, "model": f.Model, "kv_cache_dtype": f.KVCacheDtype,
		"tp": sizeText(f.TP), "pp": sizeText(f.PP), "dp": sizeText(f.DP),
	} {
		if origin := f.Origins[column]; origin != setup.OriginUser {
			marks[column+" in "+origin] = value
		}
	}
	if f.command != nil {
		marks["launch command"] = f.command.Text
	}
	if f.started > 0 {
		marks["start time"] = time.UnixMilli(int64(f.started * 1000)).UTC().Format(time.RFC3339Nano)
	}
	return marks
}

func sizeText(size *int) string {
	if size == nil {
		return ""
	}
	return strconv.Itoa(*size)
}
