package remote

import (
	"os"

	"google.golang.org/grpc/resolver"
)

const noDirectPath = "GOOGLE_CLOUD_DISABLE_DIRECT_PATH"

// avoidMissingDirectPath has a gs:// URL with grpc=true take Google's ordinary route in a
// release, which is built without DirectPath. On Google's own machines the SDK would try that
// all the same, and fail. It reads the variable as a bucket opens; restore then takes it back,
// so that no launched server inherits it.
func avoidMissingDirectPath() (restore func()) {
	_, chosen := os.LookupEnv(noDirectPath)
	if chosen || resolver.Get("google-c2p") != nil {
		return func() {}
	}
	_ = os.Setenv(noDirectPath, "true") // fails only for a malformed name
	return func() { _ = os.Unsetenv(noDirectPath) }
}
