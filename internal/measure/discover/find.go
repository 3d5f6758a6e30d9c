// Package discover asks what served a run: the endpoint and, where the server is on
// this machine, its process and GPUs. Package setup makes one setup of the answers.
package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/setup"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// Found is a setup as far as it could be learnt.
type Found struct {
	Setup    schema.Setup // with its ids
	LaunchID string       // "" where the server's start is unknown; see Launch
	Warnings []string     // disagreements between sources, and a hint about missing tags
	// Doubts are those warnings which say that the setup is not what served. They belong on its rows.
	Doubts []string

	witnesses []witness // one for each server
}

func (f *Found) doubt(text string) {
	f.Warnings = append(f.Warnings, text)
	f.Doubts = append(f.Doubts, text)
}

// Launch returns the launch id of a run with this URL and name.
func (f Found) Launch(url, name string) string {
	return cmp.Or(f.LaunchID, setup.EndpointLaunchID(url, name, f.Setup))
}

// Find learns the setup behind a run's URLs. Every source is optional, so it
// cannot fail; stated should have passed Validate.
func Find(ctx context.Context, clients []*endpoint.Client, servedModel string, stated setup.Stated) Found {
	return search{host: thisMachine{}, servedModel: servedModel, stated: stated}.find(ctx, clients...)
}

// A search is what holds for each URL of a run.
type search struct {
	host        machine
	servedModel string
	stated      setup.Stated
}

func (s search) find(ctx context.Context, clients ...*endpoint.Client) Found {
	var found Found
	if len(clients) > 1 {
		found = s.replicas(ctx, clients)
	} else {
		found = s.server(ctx, clients[0], false)
	}
	if hint := setup.Missing(found.Setup).Hint(); hint != "" {
		found.Warnings = append(found.Warnings, hint)
	}
	return found
}

func (s search) server(ctx context.Context, client *endpoint.Client, oneOfSeveral bool) Found {
	began := time.Now()
	said := askServer(ctx, client, s.servedModel)
	isSlow := time.Since(began) >= askTimeout
	local := inspectLocal(ctx, s.host, client.URL(""), said)
	if s.stated.HasLaunch() {
		local.warnings = nil // the user has made up for what the process hides
	}
	if local.command == nil {
		said.addFingerprint(ctx, client)
	}
	observed := setup.Observed{
		Server:       said.Setup,
		Flags:        said.flags,
		Settings:     said.settings,
		Reported:     said.command,
		Fingerprint:  said.fingerprint,
		Adapter:      said.adapter,
		Started:      said.started,
		Seed:         said.seed,
		Engines:      said.engines,
		OneOfSeveral: oneOfSeveral,
		Process:      local.command,
		Life:         local.life,
		Checkpoint:   local.checkpoint,
		Hardware:     func(rest schema.Setup) (schema.Setup, []string) { return local.hardware(ctx, s.host, rest) },
	}
	combined, warnings := setup.Combine(s.stated, observed)
	found := Found{
		Setup:    combined,
		LaunchID: setup.LaunchID(s.stated, observed),
		Warnings: slices.Concat(local.warnings, warnings),
		witnesses: []witness{
			{host: s.host, client: client, servedModel: s.servedModel, said: said, local: local, isSlow: isSlow},
		},
	}
	if conflict := observed.FingerprintConflict(s.stated); conflict != "" {
		found.doubt(conflict)
	}
	return found
}

const replicaDoubt = "%s shows another setup than %s, whose setup is recorded: %s"

var replicaDoubtPattern = lazy.MustCompile("^" + fmt.Sprintf(replicaDoubt, `\S+`, `\S+`, "(.*)"))

// ReplicaDifferences says how the further URLs of a run differ from its first, by the
// doubts in its warnings. Nothing else is stored of their setups.
func ReplicaDifferences(warnings []string) string {
	var differences []string
	for _, warning := range warnings {
		if match := replicaDoubtPattern.FindStringSubmatch(warning); match != nil {
			differences = append(differences, match[1])
		}
	}
	slices.Sort(differences)
	return strings.Join(differences, "; ")
}

// replicas takes the warnings and the launch of the first server.
func (s search) replicas(ctx context.Context, clients []*endpoint.Client) Found {
	each := s
	each.stated.GPUs = 0 // the user counts those of all
	several := slices.ContainsFunc(clients, func(c *endpoint.Client) bool {
		return c.String() != clients[0].String()
	})
	found := each.server(ctx, clients[0], several)
	setups := []schema.Setup{found.Setup}
	urls := []string{clients[0].String()}
	for _, client := range clients {
		if slices.Contains(urls, client.String()) {
			continue
		}
		replica := each.server(ctx, client, several)
		setups = append(setups, replica.Setup)
		found.witnesses = append(found.witnesses, replica.witnesses...)
		urls = append(urls, client.String())
		if change := otherSetup(found, replica); change != "" {
			found.doubt(fmt.Sprintf(replicaDoubt, client, urls[0], change))
		}
	}
	combined, doubts := setup.CombineReplicas(setups, s.stated)
	found.Setup = combined
	found.Warnings = append(found.Warnings, doubts...)
	return found
}

// otherSetup says how a replica differs from the first server, or is "". One stated
// launch goes for both, so what they say of themselves is compared too.
func otherSetup(first, replica Found) string {
	differences := setup.Differences(first.Setup, replica.Setup)
	if len(differences) == 0 {
		differences = setup.Differences(first.witnesses[0].said.asSetup(), replica.witnesses[0].said.asSetup())
	}
	var texts []string
	for _, difference := range differences {
		texts = append(texts, difference.String())
	}
	return strings.Join(texts, ", ")
}
