package discover

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/setup"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

const (
	// Tags are not worth a long wait on a gateway that swallows unknown routes.
	askTimeout = 10 * time.Second
	longestTag = 512
)

var engineOwners = map[string]string{
	"vllm": launch.VLLM, "sglang": launch.SGLang, "llamacpp": launch.LlamaCpp,
	"tensorrt_llm": launch.TRTLLM, "dynamo": launch.Dynamo, launch.Sim: launch.Sim,
	"vllm-frontend-rs": launch.VLLM,
}

// In order: Dynamo's front end may pass on the series of its workers.
var engineSeries = []struct{ prefix, engine string }{
	{"dynamo_", launch.Dynamo}, {"vllm:", launch.VLLM}, {"sglang:", launch.SGLang},
	{"llamacpp:", launch.LlamaCpp}, {"trtllm_", launch.TRTLLM},
}

// serverFacts is what an endpoint says of itself.
type serverFacts struct {
	schema.Setup
	flags       map[string]string // settings in effect, by the flag that would set them
	settings    map[string]string // more, which the server may have worked out or adjusted
	command     *setup.Command
	fingerprint *setup.Fingerprint
	started     float64 // Unix seconds; 0 if unknown
	seed        string  // one that it draws at each start
	engines     int     // the data-parallel ranks on /metrics
	adapter     string  // the LoRA adapter that requests name
	cpu         bool
	mayBeDynamo bool
}

func newServerFacts() serverFacts {
	return serverFacts{flags: map[string]string{}, settings: map[string]string{}}
}

// asSetup returns what the endpoint alone says.
func (f serverFacts) asSetup() schema.Setup {
	own := f.Setup
	own.Flags = maps.Clone(f.flags)
	maps.Copy(own.Flags, f.settings)
	if f.command != nil {
		maps.Copy(own.Flags, f.command.Flags)
	}
	return own
}

// set records a setting as a reply spells it, unless it has no value.
func (f *serverFacts) set(client *endpoint.Client, flag, value string) {
	if value != "" && value != "None" {
		f.settings[flag] = secret.RedactPair(flag, cleanTag(client, value))
	}
}

func cleanTag(client *endpoint.Client, text string) string {
	text = client.ScrubName(text)
	return strings.ToValidUTF8(secret.Redact(text[:min(len(text), longestTag)]), "")
}

func askServer(ctx context.Context, client *endpoint.Client, servedModel string) serverFacts {
	said := newServerFacts()
	said.addModels(ctx, client, servedModel)
	said.addMetrics(ctx, client)
	if said.mayBeDynamo {
		said.add(client, "/v1/models", schema.Setup{Engine: launch.Dynamo})
	}
	switch said.Engine {
	case launch.SGLang:
		said.addSGLangInfo(ctx, client)
	case launch.LlamaCpp:
		said.addLlamaProps(ctx, client)
	case launch.VLLM:
		said.addVersion(ctx, client)
		said.addVLLMInfo(ctx, client)
	default:
		said.addVersion(ctx, client)
	}
	return said
}

// add takes what is still unknown from one reply, which may echo a credential.
func (f *serverFacts) add(client *endpoint.Client, origin string, facts schema.Setup) {
	for _, text := range []*string{
		&facts.Model, &facts.ModelRevision, &facts.ServedModel, &facts.EngineVersion, &facts.KVCacheDtype, &facts.GPU,
	} {
		*text = cleanTag(client, *text)
	}
	f.Setup = setup.Merge(f.Setup, setup.From(origin, facts))
}

// get returns a route's JSON, or nothing.
func get(ctx context.Context, client *endpoint.Client, route string) gjson.Result {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	body, err := client.Get(ctx, route)
	if err != nil || !gjson.ValidBytes(body) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(body)
}

func (f *serverFacts) addModels(ctx context.Context, client *endpoint.Client, servedModel string) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	models, _ := client.Models(ctx) // a gateway may forward only the route under load
	entry := func(id string) endpoint.Model {
		if at := slices.IndexFunc(models, func(m endpoint.Model) bool { return m.ID == id }); at >= 0 {
			return models[at]
		}
		if len(models) == 1 { // llama.cpp answers to any name
			return models[0]
		}
		return endpoint.Model{}
	}
	model := entry(servedModel)
	if model.ID == "" {
		f.add(client, setup.OriginUser, schema.Setup{ServedModel: servedModel})
		return
	}
	served := cmp.Or(servedModel, model.ID)
	if base := entry(model.Parent); model.Parent != "" && base.ID == model.Parent {
		f.adapter, model = served, base
	}
	engine := engineOwners[strings.ToLower(model.OwnedBy)]
	f.add(client, "/v1/models", schema.Setup{ServedModel: served, Model: model.Root, Engine: engine})
	// NVIDIA's other servers have that owner too.
	f.mayBeDynamo = model.OwnedBy == "nvidia" && model.HasContextWindow
	if model.MaxLen > 0 {
		f.flags["max-model-len"] = strconv.Itoa(model.MaxLen)
	}
}

func (f *serverFacts) addMetrics(ctx context.Context, client *endpoint.Client) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	metrics, _ := client.Metrics(ctx)
	engine := engineOfSeries(metrics)
	if engine == "" {
		return // the page is a gateway's, and so is its start time
	}
	started := metrics.First("process_start_time_seconds")
	if len(started) == 1 && engine != launch.Dynamo && started[0].Value < 1e12 {
		f.started = started[0].Value
	}
	f.add(client, "/metrics", schema.Setup{Engine: engine})
	switch engine {
	case launch.VLLM:
		f.addVLLMMetrics(client, metrics)
	case launch.TRTLLM:
		f.addTRTLLMMetrics(client, metrics)
	case launch.Dynamo:
		f.addDynamoMetrics(metrics)
	}
}

func engineOfSeries(metrics endpoint.Metrics) string {
	if metrics.DynamoPrefix() != "" {
		return launch.Dynamo
	}
	for _, known := range engineSeries {
		if metrics.Has(known.prefix) {
			return known.engine
		}
	}
	return ""
}

var commitInVersion = lazy.MustCompile(`[+.]g([0-9a-f]{7,40})\b`)

func versioned(version string) schema.Setup {
	facts := schema.Setup{EngineVersion: version}
	if match := commitInVersion.FindStringSubmatch(version); match != nil {
		facts.EngineCommit = match[1]
	}
	return facts
}

func (f *serverFacts) addVersion(ctx context.Context, client *endpoint.Client) {
	f.add(client, "/version", versioned(get(ctx, client, "/version").Get("version").Str))
}
