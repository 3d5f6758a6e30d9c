package discover

import (
	"cmp"
	"context"
	"strings"

	"perfdb/internal/endpoint"
	"perfdb/schema"
)

// Found is a setup as far as it could be learnt.
type Found struct {
	Setup    schema.Setup // with its ids
	LaunchID string       // "" where the server's start is unknown; see Launch
	Warnings []string     // disagreements between sources, and a hint about missing tags
}

// Launch returns the launch id of a run with this URL and name. Where the
// server's start is unknown, runs with one URL, name and setup are one launch.
func (f Found) Launch(url, name string) string {
	return cmp.Or(f.LaunchID, schema.HashID(url, name, f.Setup.SetupID))
}

// Find learns the setup behind an endpoint. Every source is optional, so it
// cannot fail; stated should have passed Validate.
func Find(_ context.Context, _ *endpoint.Client, servedModel string, stated Stated) Found {
	found := Found{Setup: schema.Setup{ServedModel: servedModel}, LaunchID: strings.TrimSpace(stated.LaunchID)}
	found.Warnings = Fill(&found.Setup, stated)
	return found
}
