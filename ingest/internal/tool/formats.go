// Package tool reads what benchmark tools write, a file of this package for each.
//
// To add a format, write a file like llmperf.go and list it below. A run that is
// spread over several files is put together in join.go. The fixture goes in
// ingest/testdata, its right values in ingest/formats_test.go, and its run ids in
// testdata/released/ids.txt. Name the tool in docs/importing.md and in import's help.
//
// A file that was read rightly must keep its run id in every release. The id hashes
// record.FirstColumns, so filling a later column changes nothing. To fill one of
// those, or to take a value out of extra, add the row as before and then amend it:
//
//	run := f.Add(nil, row)
//	gpus := r.Count("num_gpus") // after extra was made from r.Rest()
//	run.Amend(func(row *schema.Result) { row.GPUCount = gpus })
//
// Where you correct a misreading, keep each of the row's numbers in a column or in
// extra, and pass a row that is left out to LeaveOut. Package misread then
// recognises the stored run.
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
