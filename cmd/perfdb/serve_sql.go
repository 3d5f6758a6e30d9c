package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/process"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perfdb/internal/output/web"
	"perfdb/query"
)

// Each query of the SQL page runs in a process of its own, since DuckDB's limit
// on memory leaves out values in flight and it cannot interrupt every function.

type sqlLimits struct {
	timeout time.Duration
	memory  string
	bytes   uint64
}

const (
	longestAnswer = 64 << 20
	// What the process needs besides DuckDB's share.
	answerOverhead = 256 << 20
)

func (l *sqlLimits) bind(flags *pflag.FlagSet) {
	flags.DurationVar(&l.timeout, "sql-timeout", 30*time.Second, "stop a query of the SQL page after this `time`")
	flags.StringVar(&l.memory, "sql-memory", "1GB", "stop one that needs more than this `size`")
}

func (l *sqlLimits) validate() (err error) {
	if l.bytes, err = humanize.ParseBytes(l.memory); err != nil || l.bytes < 64e6 {
		return fmt.Errorf("--sql-memory is %q; give a size of 64MB or more", l.memory)
	} else if l.timeout <= 0 {
		return fmt.Errorf("--sql-timeout is %s; give a time such as 30s", l.timeout)
	}
	return nil
}

func (l sqlLimits) asker(dir string) func(context.Context, string, int) (web.Answer, error) {
	return func(ctx context.Context, text string, limit int) (web.Answer, error) {
		self, err := os.Executable()
		if err != nil {
			return web.Answer{}, err
		}
		ctx, cancel := context.WithTimeoutCause(ctx, l.timeout, fmt.Errorf("the query was stopped after %s; perfdb sql has no such limit", l.timeout))
		defer cancel()
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		child := exec.CommandContext(ctx, self, "serve", "answer", "--db", dir, strconv.Itoa(limit), fmt.Sprint(l.bytes, "B"))
		var complaint bytes.Buffer
		child.Stdin, child.Stderr = strings.NewReader(text), &complaint
		output, err := child.StdoutPipe()
		if err == nil {
			err = child.Start()
		}
		if err != nil {
			return web.Answer{}, fmt.Errorf("start the query: %w", err)
		}
		go l.watchMemory(ctx, child.Process.Pid, stop)
		encoded, _ := io.ReadAll(io.LimitReader(output, longestAnswer)) // Wait has the cause
		if len(encoded) == longestAnswer {
			stop(fmt.Errorf("the answer is over %s; select less, or use perfdb sql", humanize.IBytes(longestAnswer)))
		}
		if err := child.Wait(); ctx.Err() != nil {
			return web.Answer{}, context.Cause(ctx)
		} else if err != nil {
			return web.Answer{}, fmt.Errorf("the query's process failed: %w: %s", err, complaint.Bytes())
		}
		return decodeAnswer(encoded)
	}
}

func (l sqlLimits) watchMemory(ctx context.Context, pid int, stop context.CancelCauseFunc) {
	child := process.Process{Pid: int32(pid)}
	for ctx.Err() == nil {
		if memory, err := child.MemoryInfoWithContext(ctx); err == nil && memory.RSS > l.bytes+answerOverhead {
			stop(fmt.Errorf("the query was stopped at over %s of memory; perfdb sql has no such limit", l.memory))
		}
		time.Sleep(10 * time.Millisecond)
	}
}

type encodedAnswer struct {
	web.Answer
	Error string
}

func decodeAnswer(encoded []byte) (web.Answer, error) {
	var answer encodedAnswer
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber() // which keeps every digit
	if err := decoder.Decode(&answer); err != nil {
		return web.Answer{}, fmt.Errorf("read the answer: %w", err)
	} else if answer.Error != "" {
		return web.Answer{}, errors.New(answer.Error)
	}
	return answer.Answer, nil
}

// newAnswerCommand is the other side of asker: SQL on standard input, JSON on standard output.
func newAnswerCommand(env *environment) *cobra.Command {
	return &cobra.Command{
		Use: "answer ROWS MEMORY", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			answer, err := answerConfined(command.Context(), env, args[0], args[1])
			if err != nil {
				return json.NewEncoder(env.out).Encode(encodedAnswer{Error: err.Error()})
			}
			return json.NewEncoder(env.out).Encode(encodedAnswer{Answer: answer})
		},
	}
}

func answerConfined(ctx context.Context, env *environment, rowLimit, memory string) (web.Answer, error) {
	limit, err := strconv.Atoi(rowLimit)
	if err != nil {
		return web.Answer{}, err
	}
	text, err := io.ReadAll(env.stdin)
	if err != nil {
		return web.Answer{}, err
	}
	if env.db, err = query.Open(env.dbFlag, query.Options{MemoryLimit: memory}); err != nil {
		return web.Answer{}, err
	}
	rows, err := env.db.Confined(ctx, string(text), limit)
	if err != nil {
		return web.Answer{}, err
	}
	answer := web.Answer{Columns: rows.Columns, Rows: slices.Collect(rows.All()), Problems: env.db.Problems()}
	return answer, rows.Close()
}
