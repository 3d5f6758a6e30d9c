package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse/verify"
)

func newVerifyCommand(env *environment) *cobra.Command {
	command := &cobra.Command{
		Use:   "verify",
		Short: "Read every file, and name what is damaged, missing or orphaned",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return verifyWarehouse(command.Context(), env) },
	}
	bindFormat(command, env)
	return command
}

func verifyWarehouse(ctx context.Context, env *environment) error {
	warehouse, err := env.warehouse()
	if err != nil {
		return err
	}
	if _, err := os.Stat(warehouse.Dir()); err != nil {
		env.log.Warnings(fmt.Sprintf("there is no warehouse to verify (%v); check --db, and that it is mounted", err))
	}
	counter := render.NewCounter(env.log, env.canRedraw())
	report, err := verify.Warehouse(ctx, warehouse, func(done, total int) { counter.Set(done, total, "") })
	counter.Close()
	if err != nil {
		return err
	}
	printFindings(env.out, report.Findings)
	checked := fmt.Sprintf("%s in %s (%s read, %s recomputed)", view.Count(report.Runs, "run"), warehouse.Dir(),
		view.Count(report.Files, "file"), view.Count(report.Recomputed, "point"))
	if len(report.Findings) > 0 {
		return fmt.Errorf("%s among the %s", view.Count(len(report.Findings), "finding"), checked)
	} else if env.out.ForPeople() {
		env.out.Line(view.Good, "nothing is wrong with the "+checked)
	}
	return nil
}

func printFindings(out *render.Output, findings []verify.Finding) {
	if out.ForPeople() {
		for _, finding := range findings {
			out.Line(view.Bad, finding.Kind+": "+finding.Path)
			out.Line(view.Plain, "  "+finding.Problem)
			out.Line(view.Plain, "  repair: "+finding.Repair)
		}
		return
	}
	rows := make([][]any, len(findings))
	for i, finding := range findings {
		rows[i] = []any{finding.Kind, finding.Path, nil, finding.Problem, finding.Repair}
		if finding.RunID != "" {
			rows[i][2] = finding.RunID
		}
	}
	out.Data([]string{"kind", "path", "run_id", "problem", "repair"}, rows)
}
