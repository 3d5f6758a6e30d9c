package query

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/text/lazy"
)

// A version is ordered as Python's packages are: 0.10.2.dev5, 0.10.2rc1, 0.10.2, 0.10.2.post1.
// It also reads a driver's 570.86.15 and llama.cpp's b4521. What follows, such as +g52be12c, does not count.
type version struct {
	release []int // without zeros at its end
	stages  []int // for each suffix its rank and its number, and then a 0
}

var (
	versionPattern = lazy.MustCompile(`^[vb]?(\d+(?:\.\d+)*)` +
		`((?:[._-]?(?:dev|alpha|beta|rc|post|a|b)[._-]?\d*)*)($|[^\w])`)
	stagePattern = lazy.MustCompile(`(dev|alpha|beta|rc|post|a|b)[._-]?(\d*)`)
	stageRanks   = map[string]int{"dev": -4, "a": -3, "alpha": -3, "b": -2, "beta": -2, "rc": -1, "post": 1}
	// What can be no number, and is no date.
	onlyVersion = lazy.MustCompile(`^(?i)(v\d|\d{1,3}\.\d+\.\d{1,3}(\D|$)|\d+\.\d+\.?(rc|dev|post))`)
)

func isOnlyVersion(text string) bool { return onlyVersion.MatchString(text) }

func parseVersion(text string) (version, bool) {
	match := versionPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return version{}, false
	}
	var v version
	for part := range strings.SplitSeq(match[1], ".") {
		number, _ := strconv.Atoi(part) // too many digits give the highest number
		v.release = append(v.release, number)
	}
	for len(v.release) > 0 && v.release[len(v.release)-1] == 0 {
		v.release = v.release[:len(v.release)-1]
	}
	for _, stage := range stagePattern.FindAllStringSubmatch(match[2], -1) {
		number, _ := strconv.Atoi(stage[2]) // none is 0
		v.stages = append(v.stages, stageRanks[stage[1]], number)
	}
	v.stages = append(v.stages, 0)
	return v, true
}

func (v version) compare(other version) int {
	return cmp.Or(slices.Compare(v.release, other.release), slices.Compare(v.stages, other.stages))
}
