package tuner

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/schema"
)

// mostListed is the size up to which every setup of a space is considered at each step.
const mostListed = 2000

// A Flag is one variable of a sweep. Its first value is the reference's.
type Flag struct {
	Name   string
	Values []string
}

// A Setup holds, for each flag, the place of its value. The reference is all zeros.
type Setup []int

func (s Setup) is(other Setup) bool { return slices.Equal(s, other) }

func (s Setup) with(flag, value int) Setup {
	changed := slices.Clone(s)
	changed[flag] = value
	return changed
}

// A Space is the product of its flags' values. It is never held in memory whole.
type Space struct {
	Flags []Flag
	// Refuses, unless it is nil, reports a setup that is known not to start.
	Refuses func(Setup) bool
}

// Reference returns the setup with the first value of each flag.
func (s Space) Reference() Setup { return make(Setup, len(s.Flags)) }

// Size counts the setups, the refused ones too. It may be too large for an integer.
func (s Space) Size() float64 {
	size := 1.0
	for _, flag := range s.Flags {
		size *= float64(len(flag.Values))
	}
	return size
}

func (s Space) refuses(setup Setup) bool { return s.Refuses != nil && s.Refuses(setup) }

// setupOf finds a stored launch in the space by its variant, as "n=256,kv=fp8". A value may hold commas.
func (s Space) setupOf(row *schema.Result) (Setup, error) {
	label := gjson.Get(row.Spec, "recorded.variant").String()
	setup := s.Reference()
	rest := "," + label
	for f, flag := range slices.Backward(s.Flags) {
		pair := func(value string) string { return "," + flag.Name + "=" + value }
		isLast := func(value string) bool { return strings.HasSuffix(rest, pair(value)) }
		setup[f] = slices.IndexFunc(flag.Values, isLast)
		if setup[f] < 0 {
			break
		}
		rest = strings.TrimSuffix(rest, pair(flag.Values[setup[f]]))
	}
	if rest != "" {
		return nil, fmt.Errorf("run %s launched %s, which --sweep does not have; a resumed tune may only add values",
			row.RunID, label)
	}
	return setup, nil
}

// list returns every setup in a sweep's order, or nil where they are too many.
func (s Space) list() []Setup {
	if s.Size() > mostListed {
		return nil
	}
	setups := make([]Setup, int(s.Size()))
	for i := range setups {
		setups[i] = s.Reference()
		rest := i
		for f, flag := range slices.Backward(s.Flags) {
			setups[i][f] = rest % len(flag.Values)
			rest /= len(flag.Values)
		}
	}
	return setups
}

// startable lists a small space. The reference is in it whatever is known of it.
func (s Space) startable() []Setup {
	return slices.DeleteFunc(s.list(), func(setup Setup) bool { return !setup.is(s.Reference()) && s.refuses(setup) })
}

// candidates returns every setup of a small space. Of a large one it returns some from
// anywhere, and those near a setup that is known to be good.
func (s Space) candidates(near Setup, random *rand.Rand) []Setup {
	if setups := s.list(); setups != nil {
		return setups
	}
	var setups []Setup
	for f, flag := range s.Flags {
		for value := range flag.Values {
			setups = append(setups, near.with(f, value))
		}
	}
	for range mostListed / 2 {
		anywhere, nearby := s.Reference(), slices.Clone(near)
		for f, flag := range s.Flags {
			anywhere[f] = random.IntN(len(flag.Values))
			if random.IntN(len(s.Flags)) < 3 {
				nearby[f] = random.IntN(len(flag.Values))
			}
		}
		setups = append(setups, anywhere, nearby)
	}
	return setups
}
