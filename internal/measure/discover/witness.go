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
	"perfdb/internal/text/compact"
	"perfdb/schema"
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
// one that is another. A server that does not answer is not replaced. The doubts
// are about balancers of which only some replicas show the setup that was found.
func (f Found) CheckSame(ctx context.Context) (doubts []string, err error) {
	for _, w := range f.witnesses {
		always, sometimes := w.changes(ctx)
		if len(always) > 0 {
			return nil, &ReplacedError{Address: w.client.String(), Change: always.String()}
		}
		if len(sometimes) > 0 {
			doubts = append(doubts, fmt.Sprintf("some of the replicas behind %s show another setup than is recorded, "+
				"as during a rolling update: %s", w.client, sometimes))
		}
	}
	return doubts, nil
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

const (
	// Behind a balancer the replicas answer in turn or at random. A successor gives the
	// same new answer every time, which two replicas do by chance once in 65,536 checks.
	confirmations = 16
	// So many answers are heard before a balancer's replicas are taken to be alike.
	samples = 4

	// The marks in which replicas of one setup differ.
	startMark = "start time"
	seedMark  = "random seed"
)

// A changeSet describes what a server says otherwise, by the name of the mark.
type changeSet map[string]string

func (c changeSet) String() string {
	return strings.Join(slices.Sorted(maps.Values(c)), ", ")
}

// changes returns those that every answer shows, and those of the setup that any does. Each
// mark is judged alone, since new replicas agree in their version but not in their start.
func (w witness) changes(ctx context.Context) (always, sometimes changeSet) {
	if w.local.life != "" && w.host.life(ctx, w.local.pid) != w.local.life && w.answers(ctx) {
		return changeSet{"process": fmt.Sprintf("process %d has ended, and another answers", w.local.pid)}, nil
	}
	if w.seemsSame(ctx) {
		return nil, nil
	}
	always = w.changesIn(w.askAgain(ctx))
	sometimes = maps.Clone(always)
	for i := 1; i < samples || i < confirmations && len(always) > 0; i++ {
		if i%2 == 0 { // an equal number of requests each time could come round to one replica
			w.answers(ctx)
		}
		now := w.changesIn(w.askAgain(ctx))
		maps.DeleteFunc(always, func(name, change string) bool { return now[name] != change })
		maps.Copy(sometimes, now)
	}
	delete(sometimes, startMark)
	delete(sometimes, seedMark)
	return always, sometimes
}

// seemsSame asks for no more than it needs. It asks for a start twice, to hear a balancer's next replica.
func (w witness) seemsSame(ctx context.Context) bool {
	if w.said.started == 0 {
		return len(w.changesIn(w.askAgain(ctx))) == 0
	}
	for range 2 {
		now := newServerFacts()
		now.addMetrics(ctx, w.client)
		if len(w.changesIn(now)) > 0 {
			return false
		}
	}
	return true
}

func (w witness) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_, err := w.client.Models(ctx)
	_, isSilent := errors.AsType[*endpoint.UnreachableError](err)
	return !isSilent
}

func (w witness) askAgain(ctx context.Context) serverFacts {
	if w.isSlow {
		now := newServerFacts()
		if w.said.started > 0 {
			now.addMetrics(ctx, w.client)
		}
		return now
	}
	now := askServer(ctx, w.client, w.servedModel)
	if w.said.fingerprint != nil {
		now.addFingerprint(ctx, w.client)
	}
	return now
}

func (w witness) changesIn(now serverFacts) changeSet {
	changes := changeSet{}
	after := now.marks()
	for name, a := range w.said.marks() {
		if b := after[name]; a != "" && b != "" && a != b {
			changes[name] = fmt.Sprintf("%s %s → %s", name, a, b)
		}
	}
	return changes
}

// marks returns what stays the same for one life of a server. What is unknown is "".
func (f serverFacts) marks() map[string]string {
	marks := map[string]string{seedMark: f.seed}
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
	if f.command != nil { // not its text, in which replicas have ports of their own
		marks["launch flags"] = compact.Text((&schema.Setup{Flags: f.command.Flags}).SpeedFlags())
	}
	if f.started > 0 {
		marks[startMark] = time.UnixMilli(int64(f.started * 1000)).UTC().Format(time.RFC3339Nano)
	}
	return marks
}

func sizeText(size *int) string {
	if size == nil {
		return ""
	}
	return strconv.Itoa(*size)
}
