package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/slo"
	"perfdb/schema"
)

// bindMetrics adds --metric, which takes a list and may be repeated.
func bindMetrics(command *cobra.Command, metrics *[]schema.Metric, usage string) {
	bindColumns(command, metrics, schema.MetricNamed, usage)
}

// bindColumns is bindMetrics for the names that find knows.
func bindColumns(
	command *cobra.Command, metrics *[]schema.Metric, find func(string) (schema.Metric, error), usage string,
) {
	command.Flags().Func("metric", usage, func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			metric, err := find(name)
			if err != nil {
				return err
			}
			*metrics = append(*metrics, metric)
		}
		return nil
	})
}

// bindSLO adds --slo, which takes a list and may be repeated.
func bindSLO(command *cobra.Command, rules *[]schema.Rule) {
	const usage = "judge a sweep over load by its highest throughput within these latency `limits`, as 'ttft_p99_ms<=500' " +
		"(default: those of perfdb run --slo)"
	command.Flags().Func("slo", usage, func(text string) error {
		parsed, err := slo.Parse(text)
		*rules = append(*rules, parsed...)
		return err
	})
}

// bindPercent adds a flag that takes "45%" and stores 0.45.
func bindPercent(command *cobra.Command, share *float64, name, usage string) {
	command.Flags().Func(name, usage, func(text string) error {
		digits, hasSign := strings.CutSuffix(strings.TrimSpace(text), "%")
		percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		switch {
		case err != nil || !(percent > 0 && percent < 100):
			return errors.New("give a percentage above 0 and below 100, as 5%")
		case !hasSign && percent < 1:
			return fmt.Errorf("write %.4g%% or %g%%, whichever is meant", 100*percent, percent)
		}
		*share = percent / 100
		return nil
	})
}

// bindMustCatch adds --must-catch to a gate.
func bindMustCatch(command *cobra.Command, drop *float64) {
	bindPercent(command, drop, "must-catch", "exit 3 if the gate could miss a drop in throughput of this `percentage`")
}

// bindMaxShift adds --max-shift. Its usage starts with what becomes of answers that pass the limit.
func bindMaxShift(command *cobra.Command, limit *judge.ShiftLimit, usage string) {
	usage += " answers that shifted past this `limit`: a share of changed first choices, as 2%, or a divergence, as kl=0.01"
	command.Flags().Func("max-shift", usage, func(text string) (err error) {
		if limit.IsSet() { // the first would be dropped unnoticed
			return errors.New("give it once, as 2%,kl=0.01")
		}
		*limit, err = judge.ParseShiftLimit(text)
		return err
	})
}

func bindMaxAge(command *cobra.Command, age *time.Duration, usage string) {
	command.Flags().Func("max-age", usage, func(text string) (err error) {
		*age, err = judging.ParseAge(text)
		return err
	})
}

func bindNodeGPUs(command *cobra.Command, gpus *int) {
	const usage = "the `number` of GPUs in a node, since aicr states its throughput floor for a whole node (default: from aicr's log)"
	command.Flags().Func("node-gpus", usage, func(text string) (err error) {
		*gpus, err = strconv.Atoi(strings.TrimSpace(text))
		if err != nil || *gpus <= 0 {
			return errors.New("give a whole number above 0, as 8")
		}
		return nil
	})
}

// replaceFile writes a user's file whole or not at all, through a link and with its permissions.
func replaceFile(path string, data []byte) error {
	var err error
	if info, statErr := os.Stat(path); statErr == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(path, data, 0o666) // a pipe or device cannot be replaced
	} else if target, linkErr := filepath.EvalSymlinks(path); linkErr == nil {
		err = renameio.WriteFile(target, data, 0o666)
	} else {
		err = renameio.WriteFile(path, data, 0o666)
	}
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err // its path is a temporary file's
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// bindAllWarnings folds a command's lesser warnings. It suits one that costs nothing to run again.
func bindAllWarnings(command *cobra.Command, env *environment) {
	all := command.Flags().Bool("all-warnings", false, "print every warning, and not only those that matter most")
	command.PreRun = func(*cobra.Command, []string) {
		if !*all {
			env.log.Unfold = "--all-warnings"
		}
	}
}
