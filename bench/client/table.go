//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"perfdb/internal/output/view"
)

type column struct {
	title string
	cell  func(result) string
}

func figure(title string, value func(result) float64) column {
	return column{title, func(r result) string { return number(value(r)) }}
}

func count(title string, value func(result) int) column {
	return column{title, func(r result) string { return view.OptionalInt(new(value(r))) }}
}

// ratio compares each row's figure with that of one client.
func (all results) ratio(to client, value func(result) float64) column {
	return figure("× "+to.title, func(r result) float64 { return value(r) / all.of(to, value) })
}

const unknown = "–"

func number(x float64) string {
	if math.IsNaN(x) {
		return unknown
	}
	return view.Number(x)
}

var (
	requestsColumn = column{"Requests", func(r result) string {
		done := view.OptionalInt(&r.completed)
		if lost := max(r.failed, r.truth.Requests-r.completed, r.load.requests-r.completed); lost > 0 {
			return fmt.Sprintf("%s (%d lost)", done, lost)
		}
		return done
	}}
	streamsColumn = count("Peak streams", func(r result) int { return r.truth.PeakStreams })
	paceColumn    = figure("Chunks/s", chunksPerS)
	cpuColumn     = figure("CPU µs a chunk", cpuPerChunk)
	memoryColumn  = figure("Peak MB", peakMB)
	startColumn   = figure("First request ms", firstRequestMS)
	serverColumn  = figure("Server busy %", serverBusyPercent)
	ttftColumn    = column{"TTFT p50 / p99 ms", func(r result) string { return number(r.ttftP50) + " / " + number(r.ttftP99) }}
	truthColumn   = column{"Server's own", func(r result) string { return number(r.truth.TTFTP50) + " / " + number(r.truth.TTFTP99) }}
	warnedColumn  = column{"Warns", func(r result) string {
		switch {
		case !r.client.is(perfdb):
			return unknown
		case r.warned:
			return "yes"
		}
		return "no"
	}}
)

func (b *bench) table(heading string, all results, columns ...column) {
	if len(all) == 0 {
		return
	}
	labelled := slices.ContainsFunc(all, func(r result) bool { return r.label != "" })
	table := view.Table{Columns: []view.Column{{Title: "Client"}}}
	if labelled {
		table.Columns = append(table.Columns, view.Column{Title: "Load"})
	}
	for _, c := range columns {
		table.Columns = append(table.Columns, view.Column{Title: c.title, Right: true})
	}
	for _, r := range all {
		cells := []string{r.client.title}
		if labelled {
			cells = append(cells, r.label)
		}
		table.Add(append(cells, r.cells(columns)...)...)
	}
	b.out.Heading(heading)
	b.out.Table(table)
}

func (r result) cells(columns []column) []string {
	cells := slices.Repeat([]string{unknown}, len(columns))
	switch {
	case errors.Is(r.err, errTooSlow):
		cells[0] = r.err.Error()
	case r.err != nil:
		cause, _, _ := strings.Cut(r.err.Error(), "\n")
		cells[0] = "failed: " + cause
	default:
		for i, c := range columns {
			cells[i] = c.cell(r)
		}
	}
	return cells
}

// atMost states a target beside its figure, unless a run that it needs is missing.
func (b *bench) atMost(what string, value, limit float64) {
	b.target(what, value, "at most", limit, value <= limit)
}

func (b *bench) atLeast(what string, value, limit float64) {
	b.target(what, value, "at least", limit, value >= limit)
}

func (b *bench) target(what string, value float64, bound string, limit float64, met bool) {
	if math.IsNaN(value) {
		return
	}
	verdict := "Missed"
	if met {
		verdict = "Met"
	}
	b.out.Line(view.Plain, fmt.Sprintf("%s: %s is %s (%s %g).", verdict, what, number(value), bound, limit))
}

// over returns the least or the greatest figure among those of the clients that have one, or NaN.
func (all results) over(clients []client, pick func([]float64) float64, value func(result) float64) float64 {
	var values []float64
	for _, c := range clients {
		if v := all.of(c, value); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	if len(values) == 0 {
		return math.NaN()
	}
	return pick(values)
}

// worst returns perfdb's greatest figure: NaN if it did not run, or if any run failed.
func (all results) worst(value func(result) float64) float64 {
	var values []float64
	for _, r := range all {
		if r.client.is(perfdb) && r.err != nil {
			return math.NaN()
		} else if r.client.is(perfdb) {
			values = append(values, value(r))
		}
	}
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Max(values)
}
