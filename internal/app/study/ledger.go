package study

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/setup"
	"perfdb/schema"
)

// After this many failed launches in a row, the fault may be the machine's and not the setups'.
const suspiciousStreak = 3

// A ledger holds the launches that count as evidence. It decides from their
// order alone, so a resumed study and a report see what the first process saw.
type ledger struct{ launches []Launch }

func (l Launch) served() bool {
	return slices.ContainsFunc(l.Rows, func(row schema.Result) bool { return row.Status == schema.StatusOK })
}

var errOutage = errors.New("a setup that served before no longer does, so the fault is not in the setups; " +
	"mend the machine or --start, and the launches that failed meanwhile will be made again")

// add returns an error for a launch that does not count, after which the study must stop.
func (l *ledger) add(launch Launch) error {
	earlier, hasServed := l.firstServed(launch.Label)
	if hasServed && launch.served() && !setup.SameSetup(earlier.Rows[0].Setup, launch.Rows[0].Setup) {
		var changes []string
		for _, difference := range setup.Differences(earlier.Rows[0].Setup, launch.Rows[0].Setup) {
			changes = append(changes, difference.String())
		}
		if len(changes) > 0 {
			return fmt.Errorf("%s is another setup than at its first launch: %s; start the same server, or begin anew",
				launch.Rows[0].Name, strings.Join(changes, ", "))
		}
	}
	if streak := l.streak(); hasServed && !launch.served() && streak >= suspiciousStreak {
		l.launches = l.launches[:len(l.launches)-streak]
		return errOutage
	}
	l.launches = append(l.launches, launch)
	return nil
}

func (l *ledger) firstServed(label string) (Launch, bool) {
	at := slices.IndexFunc(l.launches, func(launch Launch) bool { return launch.Label == label && launch.served() })
	if at < 0 {
		return Launch{}, false
	}
	return l.launches[at], true
}

// streak counts the failed launches at the end.
func (l *ledger) streak() int {
	streak := 0
	for _, launch := range slices.Backward(l.launches) {
		if launch.served() {
			break
		}
		streak++
	}
	return streak
}

// control returns a launch to make again, where the last ones have all failed: the first
// that served, among those of setups that have never failed.
func (l *ledger) control() (Launch, bool) {
	if l.streak() < suspiciousStreak {
		return Launch{}, false
	}
	failed := map[string]bool{}
	for _, launch := range l.launches {
		failed[launch.Label] = failed[launch.Label] || !launch.served()
	}
	for _, launch := range l.launches {
		if !failed[launch.Label] {
			return launch, true
		}
	}
	return Launch{}, false
}
