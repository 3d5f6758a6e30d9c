//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// A report is what a client says of its own run. Latencies are milliseconds.
type report struct {
	completed, failed         int
	ttftP50, ttftP99, tpotP50 float64
	lagP99                    float64 // where fields has it
	warned                    bool    // that the client may have slowed the point down
}

// fields are gjson paths into a client's result file. They are read apart from
// perfdb's importers, so that perfdb is not the judge of its peers.
type fields struct {
	file                      string
	completed, failed         string // a missing count of failures is 0
	ttftP50, ttftP99, tpotP50 string
	lagP99, warnings          string // optional
	inSeconds                 bool
}

func (f fields) countsOnly() fields {
	return fields{file: f.file, completed: f.completed, failed: f.failed}
}

func (f fields) read(dir string) (report, error) {
	data, err := os.ReadFile(filepath.Join(dir, f.file))
	if err != nil {
		return report{}, fmt.Errorf("%w\n%s\n%s", err, tail(filepath.Join(dir, stdoutFile)), tail(filepath.Join(dir, stderrFile)))
	}
	var missing []string
	number := func(path string) float64 {
		value := gjson.GetBytes(data, path)
		if path != "" && value.Type != gjson.Number {
			missing = append(missing, path)
		}
		return value.Float()
	}
	unit := 1.0
	if f.inSeconds {
		unit = 1000
	}
	r := report{
		completed: int(number(f.completed)), failed: int(gjson.GetBytes(data, f.failed).Int()),
		ttftP50: unit * number(f.ttftP50), ttftP99: unit * number(f.ttftP99), tpotP50: unit * number(f.tpotP50), lagP99: unit * number(f.lagP99),
		warned: strings.Contains(gjson.GetBytes(data, f.warnings).Raw, clientWarning),
	}
	if len(missing) > 0 {
		return r, fmt.Errorf("%s has no number at %s", f.file, strings.Join(missing, ", "))
	}
	return r, nil
}
