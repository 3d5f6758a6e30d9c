// Package trace reads logs of real traffic: when each request came, how long its
// prompt and reply were, and what its prompt shared with others. It keeps a few
// numbers for each request, and neither text nor tokens.
package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Limits of a trace.
const (
	maxFileBytes = 2 << 30
	maxRequests  = 10_000_000
	maxTokens    = 1 << 24 // of a prompt or a reply
	maxSpan      = 10 * 365 * 24 * time.Hour
)

// Values of Trace.Format.
const (
	mooncake  = "Mooncake"
	bailian   = "Bailian"
	azure     = "Azure"
	burstGPT  = "BurstGPT"
	weka      = "Weka"
	plainCSV  = "CSV"
	plainJSON = "JSON"
)

// Options settle what a file leaves open. Each is optional.
type Options struct {
	TimeUnit    time.Duration // of times that are plain numbers
	BlockTokens int           // what a block id stands for
	Decimal     string        // spelling.DecimalPoint or DecimalComma
	DateOrder   string        // spelling.DayFirst or MonthFirst
}

// A Trace is all that a file holds.
type Trace struct {
	Format      string
	BlockTokens int      // 0 if it has no block ids
	Doubts      []string // about how it was read

	requests []Request // in the order of their times, or conversation by conversation where they wait for replies
	stems    []stem
}

// A Request is a row of a trace.
type Request struct {
	Input, Output int
	// At is its time from the start. Where After is set, it is only the time that
	// it would have on a server as fast as the recorded one.
	At time.Duration
	// After is set in a trace of agents, whose requests wait for replies.
	After []Wait

	Conversation int // from 1; 0 if the trace does not say
	Turn         int // from 1 in a Replay; 0 outside a conversation
	Cached       int // in a Replay, the tokens of its prompt that earlier prompts had

	took   time.Duration // on the recorded server
	logged int           // tokens that the recorded server had cached
	stem   int           // the last of its prompt
}

// A Wait is a pause that begins when an earlier request's reply ends.
type Wait struct {
	Request int // its index, or Start
	Pause   time.Duration
}

// Start stands for the start of the conversation in a Wait.
const Start = -1

// HasAgents reports whether requests wait for replies, instead of leaving at fixed times.
func (t *Trace) HasAgents() bool { return t.Format == weka }

// Read reads a file, whose format it finds from the content, or a folder of Weka files.
func Read(path string, options Options) (*Trace, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("--trace %s: no such file or folder", path)
	case err != nil:
		return nil, fmt.Errorf("read the trace: %w", err)
	case info.IsDir():
		return readFolder(path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("--trace %s is a pipe or a device, and a trace is read more than once; "+
			"save it to a file", path)
	}
	t, err := readFile(path, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

var errNoRequests = errors.New("it has no requests")

func readFile(path string, options Options) (*Trace, error) {
	file := fileSource(path)
	if isJSON(file) {
		return readJSON(file, options)
	}
	var text []byte
	err := file(func(r io.Reader) (err error) {
		text, err = io.ReadAll(r)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errNoRequests
	}
	rows, err := readCSV(string(text))
	if err != nil {
		return nil, err
	}
	return rows.trace(options)
}

func readFolder(path string) (*Trace, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("read the trace: %w", err)
	}
	var all agents
	for _, entry := range entries {
		name := strings.TrimSuffix(strings.ToLower(entry.Name()), ".gz")
		if strings.HasPrefix(name, ".") || !slices.Contains([]string{".json", ".jsonl"}, filepath.Ext(name)) {
			continue
		}
		file := filepath.Join(path, entry.Name())
		if err := eachObject(fileSource(file), all.add); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	if len(all.requests) == 0 {
		return nil, fmt.Errorf("%s holds no Weka trace, and only those are read from a folder; name a file", path)
	}
	return all.trace(), nil
}

var errTooManyRequests = errors.New("over the limit of 10,000,000 requests in a trace; use a part of it")

func atLine(line int, err error) error {
	return fmt.Errorf("line %d: %w", line, err)
}
