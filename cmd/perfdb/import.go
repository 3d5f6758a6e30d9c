package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"perfdb/ingest"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/store"
)

type importOptions struct {
	importFlags
	builtin, dryRun bool
}

func newImportCommand(env *environment) *cobra.Command {
	var o importOptions
	command := &cobra.Command{
		Use:   "import PATH…",
		Short: "Store results that other tools measured",
		Long: `Reads files, folders or - for standard input, and recognises each format by its content:
vllm bench serve and SGLang (JSON or console text), inference-perf, llm-inference-bench, AIPerf,
GenAI-Perf, GuideLLM, InferenceMAX, llm-d, MLPerf, LLMPerf, aicr, tables (CSV, TSV, Markdown)
and perfdb's own JSON and CSV.

What a file says is kept; the flags fill in what it lacks. A file is stored whole or not at all,
and importing it again adds nothing.`,
		Example: `  perfdb import results/
  perfdb import result.json --name tuned --gpu H200 --launch-cmd 'vllm serve Qwen/Qwen3-32B -tp 2'
  vllm bench serve --model Qwen/Qwen3-32B | perfdb import - --name nightly
  perfdb import sheet.csv --map 'Speed=output_tok_s' --dry-run
  perfdb import --builtin`,
		RunE: func(command *cobra.Command, paths []string) error { return o.run(command.Context(), env, paths) },
	}
	o.bind(command)
	command.Flags().BoolVar(&o.builtin, "builtin", false, "load the published results that come with perfdb")
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "show what would be stored, and store nothing")
	bindFormat(command, env)
	return command
}

func (o *importOptions) run(ctx context.Context, env *environment, paths []string) error {
	if err := o.parse(); err != nil {
		return err
	}
	switch {
	case len(paths) == 0 && !o.builtin:
		return usageErrorf("give a file, a folder, - for standard input, or --builtin")
	case len(paths) == 0 && (o.setup.Name != "" || o.setup.Tags != nil):
		return usageErrorf("the published results have their own names and tags; `perfdb tag` changes them afterwards")
	case slices.Contains(paths, "-") && o.setup.From == "-":
		return usageErrorf("standard input cannot be both a result and --setup-from")
	}
	options, err := o.options(env.stdin)
	if err != nil {
		return err
	}
	warehouse, err := o.open(env)
	if err != nil {
		return err
	}
	env.allowGarbage(40) // every request is held until its file is stored
	options.Stored = func(runID string) bool { return warehouse.StateOf(runID) != store.Absent }
	files, err := unlessInterrupted(ctx, func() []ingest.File { return o.read(env, paths, options) })
	if err != nil {
		return err
	}
	refused := reportFiles(env, files, paths)
	if countRuns(files) > manyRuns {
		env.allowGarbage(300)
	}
	outcome, err := o.store(warehouse, files)
	if err != nil {
		return err
	}
	outcome.print(env, files)
	switch {
	case refused > 0 && len(files) == 1:
		return errReported
	case refused > 0:
		return fmt.Errorf("%s could not be read", view.Count(refused, "file"))
	case len(outcome.runs) == 0:
		return errors.New("found no measurement")
	}
	return nil
}

// open leaves even a crashed run where it is, on a dry run.
func (o *importOptions) open(env *environment) (*store.Warehouse, error) {
	if !o.dryRun {
		return env.warehouse()
	}
	workDir, _ := os.Getwd() // a deleted folder has no .perfdb above it
	dir, err := store.Locate(env.dbFlag, workDir, env.getenv)
	if err != nil {
		return nil, err
	}
	return store.Open(dir)
}

func (o *importOptions) read(env *environment, paths []string, options ingest.Options) []ingest.File {
	var files []ingest.File
	if o.builtin {
		files = ingest.Builtin()
	}
	before, after := paths, []string(nil)
	if i := slices.Index(paths, "-"); i >= 0 {
		before, after = paths[:i], slices.DeleteFunc(slices.Clone(paths[i:]), func(path string) bool { return path == "-" })
	}
	files = append(files, ingest.ReadPaths(before, options)...)
	if len(before) < len(paths) {
		files = append(files, ingest.Read(env.stdin, "stdin", options))
	}
	return append(files, ingest.ReadPaths(after, options)...)
}

// unlessInterrupted abandons a read, which may be waiting on a pipe, at Ctrl-C.
func unlessInterrupted(ctx context.Context, read func() []ingest.File) ([]ingest.File, error) {
	done := make(chan []ingest.File, 1)
	go func() { done <- read() }()
	select {
	case files := <-done:
		return files, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func isSkipped(file ingest.File) bool {
	return errors.Is(file.Err, ingest.ErrUnknownFormat) || errors.Is(file.Err, ingest.ErrNoMeasurement)
}

// reportFiles prints what there is to say of each file, and counts the errors.
// A file of no known format is one only if the user named it.
func reportFiles(env *environment, files []ingest.File, paths []string) (refused int) {
	for _, file := range files {
		unwanted := errors.Is(file.Err, ingest.ErrUnknownFormat) && (slices.Contains(paths, file.Path) || file.Path == "stdin")
		switch {
		case isSkipped(file) && !unwanted:
			env.log.Notef("skipped %s: %v", file.Path, file.Err)
		case file.Err != nil:
			refused++
			env.printError("perfdb: import: ", fmt.Errorf("read %s: %w", file.Path, file.Err))
		}
		for _, note := range file.Notes {
			env.log.Notef("%s: %s", file.Path, note)
		}
	}
	return refused
}

func (o *importOptions) store(warehouse *store.Warehouse, files []ingest.File) (*imported, error) {
	outcome := &imported{dryRun: o.dryRun, dir: warehouse.Dir()}
	seen := map[string]int{}
	for _, file := range files {
		for _, run := range file.Runs {
			at, twice := seen[run.Results[0].RunID]
			if !twice {
				seen[run.Results[0].RunID], outcome.runs = len(outcome.runs), append(outcome.runs, run)
			} else if outcome.twice++; outcome.runs[at].Requests == nil {
				outcome.runs[at].Requests = run.Requests
			}
		}
	}
	var err error
	if o.dryRun {
		for _, run := range outcome.runs {
			outcome.before = append(outcome.before, warehouse.StateOf(run.Results[0].RunID))
		}
	} else if outcome.before, err = warehouse.Put(outcome.runs...); err != nil {
		return nil, err
	}
	outcome.useStored(warehouse)
	return outcome, nil
}

// Writing a run's file leaves 2 MB of garbage, so beyond this many, collecting it is most of the work.
const manyRuns = 200

func countRuns(files []ingest.File) (runs int) {
	for _, file := range files {
		runs += len(file.Runs)
	}
	return runs
}
