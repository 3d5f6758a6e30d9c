package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"perfdb/internal/app/importing"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

type importOptions struct {
	importFlags
	builtin, dryRun   bool
	replace, keepBoth bool
}

func newImportCommand(env *environment) *cobra.Command {
	var o importOptions
	command := &cobra.Command{
		Use:   "import PATH…",
		Short: "Store results that other tools measured",
		RunE:  func(command *cobra.Command, paths []string) error { return o.run(command.Context(), env, paths) },
	}
	o.bind(command)
	command.Flags().BoolVar(&o.builtin, "builtin", false, "load the published results that come with perfdb")
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "show what would be stored, and store nothing")
	command.Flags().BoolVar(&o.replace, "replace", false,
		"replace stored runs that are misreadings of these files, without asking; they go to the trash")
	command.Flags().BoolVar(&o.keepBoth, "keep-both", false, "store a run even if another reading of the same file is stored")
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
	case o.replace && o.keepBoth:
		return usageErrorf("give --replace or --keep-both, not both")
	case len(o.given.Paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return path != "-" }):
		return usageErrorf("--path is a pattern for the files' paths; give a file or a folder too")
	case slices.Contains(paths, "-") && o.setup.From == "-":
		return usageErrorf("standard input cannot be both a result and --setup-from")
	}
	options, err := o.options(env.stdin)
	if err != nil {
		return err
	}
	open := env.warehouse
	if o.dryRun {
		open = env.openStore
	}
	warehouse, err := open()
	if err != nil {
		return err
	}
	env.allowGarbage(leastGarbage) // every request is held until its file is stored
	request := importing.Request{Paths: paths, Stdin: env.stdin, Builtin: o.builtin, Options: options}
	request.Replace = o.replace
	scans := env.importScans(warehouse.Dir())
	request.Imports = scans.scan
	batch, err := importing.Read(ctx, warehouse, request)
	if err := errors.Join(err, scans.close()); err != nil {
		return err
	}
	refused := reportFiles(env, batch.Files)
	if len(batch.Runs) > manyRuns {
		env.allowGarbage(garbageWhileWriting(batch.Runs))
	}
	batch.Choice = o.choose(ctx, env, batch)
	if err := ctx.Err(); err != nil {
		return err
	}
	if o.dryRun {
		batch.Preview(warehouse)
	} else if err := batch.Store(warehouse); err != nil {
		return err
	}
	o.print(env, batch, warehouse.Dir())
	switch {
	case refused > 0 && len(batch.Files) == 1:
		return errReported
	case refused > 0:
		return fmt.Errorf("%s could not be read", view.Count(refused, "file"))
	case len(batch.Runs)+len(batch.Misread) == 0:
		return errors.New("found no measurement")
	case batch.Unstored() > 0 && !o.dryRun:
		return fmt.Errorf("the warehouse still lacks %s of the new reading; give --replace or --keep-both",
			view.Count(batch.Unstored(), "row"))
	}
	return nil
}

// choose settles what becomes of misread runs: by a flag, or else by asking in a terminal.
func (o *importOptions) choose(ctx context.Context, env *environment, batch *importing.Batch) importing.Choice {
	if len(batch.Misread) == 0 || o.keepBoth {
		return importing.KeepBoth
	}
	env.log.Print(batch.MisreadView())
	if o.replace {
		return importing.Replace
	}
	question := fmt.Sprintf("Replace %s, keeping tags and corrections?", view.Count(len(batch.Misread), "run"))
	if !o.dryRun && isTerminal(env.stdin) && env.ask(ctx, question) {
		return importing.Replace
	}
	return importing.HoldBack
}

// leastGarbage is a percentage of the heap.
const leastGarbage = 25

// Writing a run's file leaves 2 MB of garbage, so beyond this many, collecting it is most of the work.
const manyRuns = 200

// garbageWhileWriting is a percentage of the heap. That grows with the rows, and the garbage need not.
func garbageWhileWriting(runs []importing.Run) int {
	rows := 0
	for i := range runs {
		rows += len(runs[i].Results)
	}
	const roomInRows = 30_000 // about 50 MB
	return min(max(100*roomInRows/rows, leastGarbage), 300)
}

// reportFiles prints what there is to say of each file, and counts the errors.
func reportFiles(env *environment, files []importing.File) (refused int) {
	for _, file := range files {
		if file.Refused {
			refused++
			env.printError("perfdb: import: ", fmt.Errorf("read %s: %w", file.Path, file.Err))
		} else if file.Err != nil {
			env.log.Notef("skipped %s: %v", file.Path, file.Err)
		}
		if file.PathErr != nil {
			env.log.Warnings(fmt.Sprintf("%s %v, so nothing is taken from its path", file.Path, file.PathErr))
		}
		printNotes(env, file)
	}
	return refused
}

func printNotes(env *environment, file importing.File) {
	for _, note := range file.Notes {
		env.log.Notef("%s: %s", file.Path, note)
	}
}

func (o *importOptions) print(env *environment, batch *importing.Batch, dir string) {
	if env.out.ForPeople() {
		env.out.Print(batch.View())
	} else {
		env.out.Rows(batch.Rows())
	}
	env.log.Warnings(batch.Warnings(env.now())...)
	for _, note := range batch.Summary(dir, o.dryRun) {
		env.log.Notef("%s", note)
	}
	if hint := batch.SetupHint(o.dryRun); hint != "" && env.out.ForPeople() {
		env.log.Notef("%s", hint)
	}
}

// readFileRef returns the rows of a file or folder that is given as a REF.
func (e *environment) readFileRef(ctx context.Context, path string) ([]schema.Result, error) {
	batch, warnings, err := importing.ReadRef(ctx, path, e.store)
	if err != nil {
		return nil, err
	}
	for _, file := range batch.Files {
		printNotes(e, file)
	}
	e.log.Warnings(warnings...)
	e.log.Warnings(batch.DateWarnings(e.now())...)
	var rows []schema.Result
	for _, run := range batch.Runs {
		rows = append(rows, run.Results...)
	}
	return rows, nil
}
