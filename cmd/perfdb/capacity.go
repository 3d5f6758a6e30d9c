package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/view"
)

func newCapacityCommand(env *environment) *cobra.Command {
	var options judge.CapacityOptions
	command := &cobra.Command{
		Use:   "capacity REF…",
		Short: "Say what each setup holds within an SLO, and the GPUs and cost of a peak",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, refs []string) error {
			if slices.Contains(refs, "") {
				return usageErrorf("a REF is empty")
			}
			if options.Headroom > 0 && options.Peak == 0 {
				return usageErrorf("--headroom is added to a peak; give --peak")
			}
			db, err := env.query()
			if err != nil {
				return err
			}
			capacities, err := judging.Capacity(command.Context(), db, refs, options)
			if err != nil {
				return err
			}
			env.out.Judged(view.Capacities(capacities), env.log)
			return nil
		},
	}
	bindSLO(command, &options.SLO)
	flags := command.Flags()
	flags.Func("peak", "size the fleet for this `rate`, in requests a second", func(text string) (err error) {
		options.Peak, err = parseAmount(strings.TrimSuffix(strings.TrimSuffix(text, "/s"), "req"), "300")
		return err
	})
	flags.Func("price", "the `price` of one GPU for an hour, in any currency", func(text string) (err error) {
		options.Price, err = parseAmount(strings.Trim(strings.TrimSuffix(text, "/h"), "$€£¥ "), "2.50")
		return err
	})
	flags.Func("headroom", "size the fleet for this `percentage` more than the peak, as 20% (default 0)", func(text string) (err error) {
		options.Headroom, err = parseHeadroom(text)
		return err
	})
	bindFormat(command, env)
	return command
}

func parseAmount(text, example string) (float64, error) {
	const most = 1e9
	amount, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(amount > 0 && amount <= most) {
		return 0, errors.New("give a number above 0 and up to a billion, without commas, as " + example)
	}
	return amount, nil
}

func parseHeadroom(text string) (float64, error) {
	digits, hasSign := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	switch {
	case err != nil || !(percent >= 0 && percent <= 1000):
		return 0, errors.New("give a percentage from 0 to 1000, as 20%")
	case !hasSign && percent > 0 && percent < 5: // 0.2 and 1.2 may each mean 20%
		return 0, errors.New("write it with a percent sign, as 20%")
	}
	return percent / 100, nil
}
