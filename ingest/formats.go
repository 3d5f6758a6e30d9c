package ingest

import "slices"

// Each list is tried in order. Where two files hold one run, the earlier
// format wins, since it has more digits or more tags.
var (
	jsonFormats = []jsonFormat{
		sglangJSON,
		vllmJSON,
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
		rowsJSON,
	}
	logFormats = []logFormat{
		servingConsole,
		mlperfSummary,
		aicrLog,
		markdownTables,
	}
	textFormats = []textFormat{
		yamlText,
		aiperfCSV,
		guidellmCSV,
		delimitedTable,
	}
)

// A jsonFormat reads records: top-level objects, or the objects of a top-level
// array. YAML documents reach it too.
type jsonFormat struct {
	name    string
	matches func(record *node) bool
	read    func(d *draft, record *node)
	// condense shrinks bulky values as they stream by, so that prompts and
	// per-token times are never held. In a path, # stands for each element.
	condense map[string]condenser
}

// A logFormat finds its results among any other lines.
type logFormat struct {
	name   string
	marker string // in lower case; where the start of a file has it, the file is a log
	open   func(d *draft) lineReader
}

// A lineReader takes every line of a file, without colours, and then its end.
type lineReader interface {
	line(number int, text string) error
	end(number int) error
}

// A textFormat is recognised by the start of a file, and reads all of it.
type textFormat struct {
	name     string
	matches  func(d *draft, head string) bool
	limit    int64 // if lower than MaxFileSize
	tooLarge error
	read     func(d *draft, text string) error
}

// rank is a format's position in the lists.
func rank(format string) int {
	var names []string
	for _, f := range jsonFormats {
		names = append(names, f.name)
	}
	for _, f := range logFormats {
		names = append(names, f.name)
	}
	for _, f := range textFormats {
		names = append(names, f.name)
	}
	return slices.Index(names, format)
}
