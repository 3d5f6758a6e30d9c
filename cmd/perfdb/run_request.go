package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"perfdb/internal/measure/experiment"
	"perfdb/internal/plan/spec"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// A runRequest is a command line of `perfdb run`, understood and checked.
type runRequest struct {
	spec    spec.Spec
	runs    []experiment.Run // those to measure
	members []sweepMember    // one for each setup, in the sweep's order
}

type sweepMember struct {
	against string          // of --check
	rows    []schema.Result // set from the start where a resumed sweep has completed it
}

func (o *runOptions) request(ctx context.Context, env *environment, args []string) (*runRequest, error) {
	var base spec.Spec
	var earlier map[string][]schema.Result
	var err error
	switch {
	case o.resume != "" && len(args) > 0:
		return nil, usageErrorf("--resume takes the spec from the stored run; leave out %s", args[0])
	case o.resume != "":
		base, earlier, err = o.loadInterrupted(ctx, env)
	case len(args) > 0:
		base, err = spec.Load(args[0], env.stdin)
		base.Recorded, err = spec.Recorded{}, withCode(exitUsage, err)
	}
	if err != nil {
		return nil, err
	}
	if keys, _ := base.Get("api-key"); len(keys) == 0 && o.flags["api-key"] == nil {
		o.flags["api-key"] = []string{env.getenv("OPENAI_API_KEY")}
	}
	request := &runRequest{}
	if request.spec, err = base.WithFlags(o.flags); err != nil {
		return nil, withCode(exitUsage, err)
	}
	variants, err := o.variants(request.spec)
	if err != nil {
		return nil, withCode(exitUsage, err)
	}
	if variants[0].Label() != "" {
		request.spec.Recorded.SweepID = cmp.Or(base.Recorded.SweepID, schema.NewRunID())
	}
	for _, variant := range variants {
		if err := o.addRun(env, request, variant, earlier[variant.Label()]); err != nil {
			return nil, err
		}
	}
	if len(request.runs) == 0 {
		return nil, fmt.Errorf("%s is complete, so there is nothing to resume", o.resume)
	}
	return request, nil
}

func (o *runOptions) variants(s spec.Spec) ([]spec.Variant, error) {
	variants, err := s.Variants()
	switch {
	case err != nil:
		return nil, err
	case o.start == "" && o.stop != "":
		return nil, usageErrorf("--stop ends what --start began; give both")
	case o.start == "" && variants[0].Label() != "" && !o.dryRun:
		return nil, usageErrorf("a sweep needs --start, as --start 'vllm serve MODEL --max-num-seqs {n}' --sweep n=128,256")
	}
	for _, name := range slices.Sorted(maps.Keys(variants[0].Values)) {
		if o.start != "" && !strings.Contains(o.start, "{"+name+"}") {
			return nil, usageErrorf("--start has no {%s}, so the sweep would measure one setup under several names", name)
		}
	}
	return variants, nil
}

func (o *runOptions) addRun(env *environment, request *runRequest, variant spec.Variant, earlier []schema.Result) error {
	run := experiment.Run{Spec: request.spec.For(variant), Start: variant.Fill(o.start), Stop: variant.Fill(o.stop), Earlier: earlier}
	against, _ := run.Spec.Get("check")
	member := sweepMember{against: strings.Join(against, "")}
	if len(against) > 0 && member.against == "" { // as from an unset variable
		return usageErrorf("--check is empty; give a baseline file, an overlay or a REF")
	}
	if len(earlier) > 0 && earlier[0].RunStatus == schema.RunComplete {
		member.rows = earlier
	}
	if request.members = append(request.members, member); member.rows != nil {
		return nil
	}
	setup, err := readSetup(env, run.Spec)
	if err != nil {
		return err
	}
	if run.Spec, err = withPortOf(run.Start, run.Spec); err == nil {
		_, err = run.Spec.Job(max(1, setup.stated.GPUs))
	}
	if err != nil {
		return withCode(exitUsage, err)
	}
	stored := request.spec
	stored.Recorded.Start, stored.Recorded.Stop, stored.Recorded.Variant = o.start, o.stop, variant.Label()
	run.Stated = setup.stated
	run.Labels = schema.Run{Name: setup.name, Tags: setup.tags, Spec: stored.JSON(), SourceVersion: version}
	if label := variant.Label(); label != "" {
		run.Labels.Name = cmp.Or(setup.name, "sweep") + "/" + secret.Redact(label)
	}
	if len(earlier) > 0 && o.flags["name"] == nil && o.flags["tag"] == nil { // they may have been corrected since
		run.Labels.Name, run.Labels.Tags = earlier[0].Name, earlier[0].Tags
	}
	request.runs = append(request.runs, run)
	return nil
}

// readSetup gives a spec's setup keys to the flags that import has too.
func readSetup(env *environment, s spec.Spec) (*setupFlags, error) {
	setup, holder := &setupFlags{}, &cobra.Command{}
	holder.SetIn(env.stdin)
	setup.bind(holder)
	for _, key := range spec.Keys {
		if key.Group != spec.GroupSetup {
			continue
		}
		texts, where := s.Get(key.Name)
		for _, text := range texts {
			if holder.Flags().Set(key.Name, text) != nil { // only --gpus can be refused
				return nil, usageErrorf("%s: %q is not a whole number", where, text)
			}
		}
	}
	return setup, setup.validate()
}

// withPortOf aims a spec that names no URL at the port in the start command.
func withPortOf(start string, s spec.Spec) (spec.Spec, error) {
	command, _ := launch.Parse(start) // what it cannot read has no port
	port := command.Flags["port"]
	if urls, _ := s.Get("url"); len(urls) > 0 || port == "" || strings.Trim(port, "0123456789") != "" || command.Image != "" {
		return s, nil
	}
	return s.WithFlags(map[string][]string{"url": {"http://localhost:" + port}})
}
