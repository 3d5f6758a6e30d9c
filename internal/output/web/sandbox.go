package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/process"
)

// A Sandbox runs each query of the SQL page in a process of its own, since DuckDB's
// limit on memory leaves out values in flight and it cannot interrupt every function.
type Sandbox struct {
	// Command starts a program that calls WriteAnswer. It gets the query on standard
	// input, and two more arguments: the most rows, and DuckDB's memory.
	Command []string
	Timeout time.Duration
	Memory  uint64 // DuckDB's share, in bytes
}

const (
	longestAnswer = 64 << 20
	// What the process needs besides DuckDB's share.
	answerOverhead = 256 << 20
)

// Ask answers a query with at most limit rows.
func (s Sandbox) Ask(ctx context.Context, query string, limit int) (Answer, error) {
	tooSlow := fmt.Errorf("the query was stopped after %s; perfdb sql has no such limit", s.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, tooSlow)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	args := slices.Concat(s.Command[1:], []string{strconv.Itoa(limit), fmt.Sprint(s.Memory, "B")})
	child := exec.CommandContext(ctx, s.Command[0], args...)
	var complaint bytes.Buffer
	child.Stdin = strings.NewReader(query)
	child.Stderr = &complaint
	output, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return Answer{}, fmt.Errorf("start the query: %w", err)
	}
	go s.watchMemory(ctx, child.Process.Pid, stop)

	encoded, _ := io.ReadAll(io.LimitReader(output, longestAnswer)) // Wait has the cause
	if len(encoded) == longestAnswer {
		stop(fmt.Errorf("the answer is over %s; select less, or use perfdb sql", humanize.IBytes(longestAnswer)))
	}
	err = child.Wait()
	if ctx.Err() != nil {
		return Answer{}, context.Cause(ctx)
	}
	if err != nil {
		return Answer{}, fmt.Errorf("the query's process failed: %w: %s", err, complaint.Bytes())
	}
	return readAnswer(encoded)
}

func (s Sandbox) watchMemory(ctx context.Context, pid int, stop context.CancelCauseFunc) {
	child := process.Process{Pid: int32(pid)}
	for ctx.Err() == nil {
		if memory, err := child.MemoryInfoWithContext(ctx); err == nil && memory.RSS > s.Memory+answerOverhead {
			size := humanize.Bytes(s.Memory)
			stop(fmt.Errorf("the query was stopped at over %s of memory; perfdb sql has no such limit", size))
		}
		time.Sleep(10 * time.Millisecond)
	}
}

type encodedAnswer struct {
	Answer
	Error string
}

// WriteAnswer is how the sandbox's process replies: with the answer, or with why there is none.
func WriteAnswer(to io.Writer, answer Answer, failure error) error {
	if failure != nil {
		return json.NewEncoder(to).Encode(encodedAnswer{Error: failure.Error()})
	}
	return json.NewEncoder(to).Encode(encodedAnswer{Answer: answer})
}

func readAnswer(encoded []byte) (Answer, error) {
	var answer encodedAnswer
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber() // which keeps every digit
	if err := decoder.Decode(&answer); err != nil {
		return Answer{}, fmt.Errorf("read the answer: %w", err)
	}
	if answer.Error != "" {
		return Answer{}, errors.New(answer.Error)
	}
	return answer.Answer, nil
}
