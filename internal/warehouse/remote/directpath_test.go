package remote

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// .ci/releases runs this with the release's tags too.
func TestDirectPathIsOffOnlyWhereItIsNotLinked(t *testing.T) {
	t.Setenv(noDirectPath, "")
	os.Unsetenv(noDirectPath)
	info, _ := debug.ReadBuildInfo()
	leftOut := slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-tags" && strings.Contains(s.Value, "disable_grpc_modules")
	})

	restore := avoidMissingDirectPath()
	if off := os.Getenv(noDirectPath) == "true"; off != leftOut {
		t.Errorf("turned off: %v; left out of the build: %v", off, leftOut)
	}
	restore()
	if value, isSet := os.LookupEnv(noDirectPath); isSet {
		t.Errorf("a launched server would inherit %s=%s", noDirectPath, value)
	}
}
