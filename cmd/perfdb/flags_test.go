package main

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"perfdb/ingest"
	"perfdb/internal/plan/spec"
	"perfdb/internal/sim"
)

const inspectedContainer = `[{"Config":{"Image":"vllm/vllm-openai","Cmd":["m"]}}]`

func parseSetupFlags(args ...string) (ingest.Options, error) {
	var flags importFlags
	command := &cobra.Command{}
	flags.bind(command)
	if err := errors.Join(command.ParseFlags(args), flags.parse()); err != nil {
		return ingest.Options{}, err
	}
	return flags.options(strings.NewReader(inspectedContainer))
}

func TestEverySetupKeyReachesAnImport(t *testing.T) {
	values := map[string]string{"tag": "a=b", "setup-from": "-", "launch-cmd": "vllm serve m"}
	for _, key := range spec.SetupKeys(&spec.Setup{}) {
		value, special := values[key.Name]
		if !special {
			value = "1234"
		}
		options, err := parseSetupFlags("--"+key.Name, value)
		if err != nil || reflect.ValueOf(options).IsZero() {
			t.Errorf("import drops --%s: %v", key.Name, err)
		}
	}
}

func TestTagFlag(t *testing.T) {
	flags, err := parseSetupFlags("--tag", "pr=280, team=a", "--tag", "note=fast, but x=y", "--tag", "tags.hf_token=hunter2")
	want := map[string]string{"pr": "280", "team": "a", "note": "fast, but x=y", "hf_token": "<redacted>"}
	if diff := cmp.Diff(want, flags.Tags); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestSetupFromTakesStandardInputOrTheTextItself(t *testing.T) {
	for _, source := range []string{"-", inspectedContainer} {
		if flags, err := parseSetupFlags("--setup-from", source); err != nil || string(flags.SetupFrom) != inspectedContainer {
			t.Errorf("%s gives %q, %v", source, flags.SetupFrom, err)
		}
	}
}

func TestBadSetupFlagsAreWrongUsage(t *testing.T) {
	for _, arg := range []string{"--gpus=0", "--gpus=-2", "--tag=pr", "--tag==1", "--engine-commit=main", "--launch-cmd=vllm serve 'm", "--setup-from=[]"} {
		_, err := parseSetupFlags(arg)
		flag, _, _ := strings.Cut(arg, "=")
		if coded, _ := errors.AsType[codedError](err); coded.code != exitUsage || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("%s gives %v", arg, err)
		}
	}
}

func TestSimFlagsReachItsConfig(t *testing.T) {
	options := simOptions{config: sim.Config{}.WithDefaults()}
	flags := (&cobra.Command{}).Flags()
	options.bind(flags)
	err := flags.Parse(strings.Fields("--ttft 120ms --tpot 10ms --stream-interval 3 --dialect early-role,reasoning --fault cut --fault-every 4"))
	if err := errors.Join(err, options.validate(flags)); err != nil {
		t.Fatal(err)
	}
	want := sim.Config{
		Fixed: &sim.Fixed{TTFT: 120 * time.Millisecond, PerToken: 10 * time.Millisecond}, TokensPerChunk: 3,
		Dialect: sim.Dialect{EarlyRole: true, TextIn: sim.Reasoning}, Fault: sim.Fault{Kind: sim.Cut, Every: 4},
	}
	if diff := cmp.Diff(want.WithDefaults(), options.config.WithDefaults()); diff != "" {
		t.Error(diff)
	}
}
