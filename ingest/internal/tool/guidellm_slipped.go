package tool

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// GuideLLM 0.4 to 0.6 give a metric four cells for each of the successful, the incomplete and the
// failed requests, but only where those have a value, and write the first row's headings alone. So
// most rows of a sweep have slipped. A slippedRow finds the successful requests' cells again: it
// tries each layout, and keeps the cells on which all layouts that fit the row's arithmetic agree.
type slippedRow struct {
	cells     []any    // from the first metric on
	metrics   []string // the start of their headings, in order
	statuses  int      // that the row has requests of
	perSecond float64  // successful requests

	places []int            // of each metric's cells, in the layout at hand
	found  map[string][]int // of each metric's cells, in any layout that fits
}

var statisticHeadings = []string{" mean", " median", " std dev", " percentiles"}

// The last metric that is placed. It repeats the prompts' length, which pins those before it.
const lastPlaced = "text tokens successful input"

// realigned returns a row's cells under their headings, or nil. whole is false if some are in doubt.
func realigned(headings []string, cells []any) (row guidellmRow, whole bool) {
	first := slices.IndexFunc(headings, func(heading string) bool { return strings.HasSuffix(heading, " mean") })
	const described = 2 // the last cells hold the version and the arguments
	if first < 0 || len(cells) < first+described || len(headings) < first+described {
		return nil, false
	}
	row = newGuideLLMRow(headings[:first], cells)
	maps.Copy(row, newGuideLLMRow(headings[len(headings)-described:], cells[len(cells)-described:]))
	s := &slippedRow{cells: cells[first:], statuses: 1, found: map[string][]int{}}
	for _, heading := range headings[first:] {
		metric, isMean := strings.CutSuffix(heading, " mean")
		if isMean && strings.Contains(metric, "successful") && !slices.Contains(s.metrics, lastPlaced) {
			s.metrics = append(s.metrics, metric)
		}
	}
	for _, status := range []string{"incomplete", "errored"} {
		if row.number("request counts "+status) > 0 {
			s.statuses++
		}
	}
	s.perSecond = row.number("request counts successful") / row.number("timings duration sec")
	const mostMetrics = 16 // bounds the search
	if len(s.metrics) <= mostMetrics && slices.Contains(s.metrics, lastPlaced) {
		s.place(0)
	}
	if len(s.found) == 0 {
		return nil, false
	}
	return row, s.fill(row)
}

func (s *slippedRow) fill(row guidellmRow) (whole bool) {
	whole = true
	for _, headings := range guidellmColumns {
		metric := headings[0]
		places := s.found[metric]
		if len(places) != 1 {
			whole = whole && len(places) == 0
			continue
		}
		for i, statistic := range statisticHeadings {
			row[metric+statistic] = s.cells[places[0]+i]
		}
	}
	return whole
}

// place tries the next metric at that cell, and each layout of those after it.
func (s *slippedRow) place(at int) {
	if at+len(statisticHeadings) > len(s.cells) {
		return
	}
	s.places = append(s.places, at)
	defer func() { s.places = s.places[:len(s.places)-1] }()
	switch {
	case !s.fits():
	case len(s.places) < len(s.metrics):
		for statuses := 1; statuses <= s.statuses; statuses++ {
			s.place(at + statuses*len(statisticHeadings))
		}
	default:
		for i, metric := range s.metrics {
			if !slices.Contains(s.found[metric], s.places[i]) {
				s.found[metric] = append(s.found[metric], s.places[i])
			}
		}
	}
}

// mean is 0 for a metric that has no place yet.
func (s *slippedRow) mean(metric string) float64 {
	i := slices.Index(s.metrics[:len(s.places)], metric)
	if i < 0 {
		return 0
	}
	mean, _ := s.cells[s.places[i]].(float64)
	return mean
}

// width is the number of cells of the metric so many before the last that was placed.
func (s *slippedRow) width(back int) int {
	i := len(s.places) - 1 - back
	if i < 0 {
		return 0
	}
	return s.places[i+1] - s.places[i]
}

// followsCounts reports whether the last metric starts where the whole medians of the one before it end.
func (s *slippedRow) followsCounts() bool {
	isCount := func(at int) bool {
		median, _ := s.cells[at+1].(float64)
		return median == math.Trunc(median)
	}
	own := s.places[len(s.places)-1]
	for at := own - s.width(1); at < own; at += len(statisticHeadings) {
		if !isCount(at) {
			return false
		}
	}
	return !isCount(own)
}

// fits holds the metric that was placed last against those before it. GuideLLM
// weighs some means by time or by tokens, so most of these hold only roughly.
func (s *slippedRow) fits() bool {
	const roughly, exactly = 0.5, 1e-6
	of := func(name string) float64 { return s.mean(guidellmColumns[name][0]) }
	metric := s.metrics[len(s.places)-1]
	is := func(name string) bool { return metric == guidellmColumns[name][0] }
	mean := s.mean(metric)
	near := func(expected, share float64) bool { return agree(&mean, &expected, share) }
	input, output := of("prompt_token_count"), of("output_token_count")
	latencyMS := of("request_latency") * inSeconds
	switch {
	case is("time_to_first_token_ms"):
		return mean <= latencyMS && s.followsCounts()
	case is("inter_token_latency_ms"): // the two metrics before it exist for the same requests
		return s.width(1) == s.width(2)
	case is("request_concurrency"):
		return near(s.perSecond*of("request_latency"), roughly)
	case is("requests_per_second"):
		return near(s.perSecond, roughly)
	case metric == "token metrics successful total tokens":
		streamedMS := of("time_to_first_token_ms") + of("inter_token_latency_ms")*(output-1)
		return near(input+output, exactly) && (streamedMS == 0 || agree(&streamedMS, &latencyMS, roughly))
	case is("prompt_tokens_per_second"):
		return near(s.perSecond*input, roughly)
	case is("output_tokens_per_second"):
		return near(s.perSecond*output, roughly)
	case is("tokens_per_second"):
		return near(s.perSecond*(input+output), roughly)
	case metric == lastPlaced:
		return near(input, exactly)
	}
	return true
}
