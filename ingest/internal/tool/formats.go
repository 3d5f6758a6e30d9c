// Package tool reads what benchmark tools write, a file of this package for each.
package tool

import (
	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/text/lazy"
)

// Each list is tried in order. Where two files hold one run, the earlier
// format wins, since it has more digits or more tags.
var (
	JSONFormats = []JSONFormat{
		sglangJSON,
		vllmJSON,
		vllmSweepFailure,
		vllmThroughputJSON,
		inferencePerfReport,
		inferencePerfRequests,
		inferencePerfConfig,
		decodeBenchJSON,
		aiperfJSON,
		aiperfRecords,
		guidellmJSON,
		inferenceMaxJSON,
		llmdReport,
		llmdFirstReport,
		llmperfJSON,
		aicrReport,
		trtllmReport,
		genaiBenchJSON,
		genaiBenchMetadata,
		evalscopeJSON,
		evalscopePercentiles,
		evalscopeArguments,
	}
	LogFormats = []LogFormat{
		servingConsole, mlperfSummary, aicrLog, trtllmConsole, evalscopeConsole, vllmThroughputConsole,
	}
	TextFormats = []TextFormat{aiperfCSV, guidellmCSV, vllmSweepCSV}
)

// A JSONFormat reads records: top-level objects, or the objects of a top-level
// array. YAML documents reach it too.
type JSONFormat struct {
	Name     string
	Matches  func(r *jsondoc.Value) bool
	Read     func(f *File, r *jsondoc.Value) // leaves any error on r
	Condense map[string]jsondoc.Condenser    // see jsondoc.Options
	Sparse   bool                            // the tool prints more than it saves, so its log wins
}

// dropped skips a value, however large.
var dropped jsondoc.Condenser

// A LogFormat finds its results among any other lines.
type LogFormat struct {
	Name   string
	Marker *lazy.Regexp // of a line in lower case; where the start of a file has one, the file is a log
	Open   func(f *File) record.LineReader
	Whole  bool // the file is all the tool's, so its other figures are no further results
}

// A TextFormat is recognised by the start of a file, and reads all of it.
type TextFormat struct {
	Name    string
	Matches func(head string) bool
	Read    func(f *File, text string) error
}
