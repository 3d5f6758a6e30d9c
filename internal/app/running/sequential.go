package running

import (
	"cmp"
	"context"

	"perfdb/internal/app"
	"perfdb/internal/judge"
	"perfdb/internal/measure/lab"
	"perfdb/schema"
)

const defaultLaunchesASetup = 10

func (p Plan) isSequential() bool { return p.Trials[0].Job.Sequential }

// budget is the most launches that --repeat auto may use.
func (p Plan) budget() int {
	return cmp.Or(p.Trials[0].Job.Budget, defaultLaunchesASetup*len(p.Trials))
}

// checkSequential refuses what --repeat auto cannot do, and its flags without it.
func (p Plan) checkSequential(request Request) error {
	if !p.isSequential() {
		for _, name := range []string{"budget", "metric"} {
			if request.Flags[name] != nil {
				return app.UsageErrorf("--%s is for --repeat auto; give that too, or leave it out", name)
			}
		}
		return nil
	}
	if len(p.Trials) < 2 {
		return app.UsageErrorf("--repeat auto launches setups until it can tell them apart, so it needs two; " +
			"give --start and --sweep, as --start 'vllm serve MODEL --max-num-seqs {n}' --sweep n=128,256")
	}
	if least := p.Trials[0].Job.Repeat; p.budget() < least*len(p.Trials) {
		return app.UsageErrorf("--budget %d is too small: a verdict takes %d launches of each of the %d setups, or more",
			p.budget(), least, len(p.Trials))
	}
	return nil
}

// sweep launches each pending trial as often as its job says, or as its verdict needs.
func (p Plan) sweep(ctx context.Context, in lab.Lab) ([]lab.Outcome, error) {
	if !p.isSequential() {
		return in.Sweep(ctx, p.pending())
	}
	in.Budget = &lab.Budget{Limit: p.budget()}
	return in.SweepUntil(ctx, p.Trials, func(rows [][]schema.Result) ([]int, error) {
		return judge.Unsettled(rows, p.Trials[0].Job.Metric)
	})
}
