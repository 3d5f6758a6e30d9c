package launch

import (
	_ "embed"
	"strings"
	"sync"
)

// The flags of `vllm serve`. They complete abbreviations and tell a value from the
// model. A flag that is in none of them is still read, under the name as it is written.
var (
	//go:embed flags/current.txt
	currentFlags string
	//go:embed flags/0.10.2.txt
	oldFlags string
	//go:embed flags/first.txt
	firstFlags string
)

const (
	kindSwitch = "switch"
	kindList   = "list" // it takes every word up to the next flag
)

// A vllmFlag is what one spelling stands for.
type vllmFlag struct {
	name     string
	kind     string
	opposite bool // this spelling turns the switch off
}

// A release is the flags of one vLLM, by spelling.
type release map[string]vllmFlag

// releases are newest first.
type releases []release

var vllmFlags = sync.OnceValue(func() releases {
	return releases{readRelease(currentFlags), readRelease(oldFlags), firstRelease()}
})

var firstRelease = sync.OnceValue(func() release { return readRelease(firstFlags) })

// readRelease reads what scripts/cpu-vllm.d/flags.py writes.
func readRelease(table string) release {
	flags := release{}
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		words := strings.Fields(line)
		flag := vllmFlag{name: words[0], kind: words[1]}
		flags["--"+flag.name] = flag
		for _, spelling := range words[2:] {
			spelling, flag.opposite = strings.CutPrefix(spelling, "!")
			flags[spelling] = flag
		}
	}
	return flags
}

// isSwitch holds for any engine, since others share many of vLLM's flags.
func (r releases) isSwitch(name string) bool {
	if kind := r.kind(name); kind != "" {
		return kind == kindSwitch
	}
	return strings.HasPrefix(name, "enable-") || strings.HasPrefix(name, "disable-")
}

func (r releases) kind(name string) string {
	for _, flags := range r {
		if flag, known := flags["--"+name]; known {
			return flag.kind
		}
	}
	return ""
}

// exactly prefers a flag's own name to another spelling: --disable-log-requests was once a flag.
func (r releases) exactly(spelling string) (vllmFlag, bool) {
	for _, flags := range r {
		if flag, known := flags[spelling]; known && "--"+flag.name == spelling {
			return flag, true
		}
	}
	for _, flags := range r {
		if flag, known := flags[spelling]; known {
			return flag, true
		}
	}
	return vllmFlag{}, false
}

// find also completes an abbreviation. A release in which it fits two flags
// would have refused the command, so it is for another.
func (r releases) find(spelling string) (vllmFlag, bool) {
	if flag, known := r.exactly(spelling); known {
		return flag, true
	}
	if !strings.HasPrefix(spelling, "--") {
		return vllmFlag{}, false
	}
	for _, flags := range r {
		if matches := flags.startingWith(spelling); len(matches) == 1 {
			return matches[0], true
		}
	}
	return vllmFlag{}, false
}

func (r release) startingWith(prefix string) []vllmFlag {
	var matches []vllmFlag
	for spelling, flag := range r {
		if strings.HasPrefix(spelling, prefix) {
			matches = append(matches, flag)
		}
	}
	return matches
}

// IsVLLMFlag reports whether a release of `vllm serve` has a flag of that name, as max-num-seqs.
func IsVLLMFlag(name string) bool {
	_, known := vllmFlags().exactly("--" + name)
	return known
}
