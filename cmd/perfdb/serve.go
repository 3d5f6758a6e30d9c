package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"perfdb/internal/output/web"
	"perfdb/internal/setup/launch"
	"perfdb/query"
)

type serveOptions struct {
	web.Options
	host    string
	port    uint16
	sandbox web.Sandbox
	memory  string
}

func newServeCommand(env *environment) *cobra.Command {
	var options serveOptions
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve a read-only dashboard of the warehouse",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := options.findToken(env, command.Flags().Changed("token")); err != nil {
				return withCode(exitUsage, err)
			}
			if err := options.validate(); err != nil {
				return withCode(exitUsage, err)
			}
			return options.run(command.Context(), env)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.host, "host", "127.0.0.1", "the `address` to listen on")
	flags.Uint16Var(&options.port, "port", 8470, "the `port` to listen on; 0 picks a free one")
	flags.StringVar(&options.Token, "token", "", "the `secret` that readers must give (default: $PERFDB_TOKEN)")
	flags.StringSliceVar(&options.Hosts, "allow-host", nil, "also answer to these host `names`, such as a proxy's")
	flags.DurationVar(&options.sandbox.Timeout, "sql-timeout", 30*time.Second,
		"stop a query of the SQL page after this `time`")
	flags.StringVar(&options.memory, "sql-memory", "1GB", "stop a query of the SQL page that needs more memory than this `size`")
	command.AddCommand(newAnswerCommand(env))
	return command
}

// findToken refuses an empty one, as from a file that is missing, rather than serve everybody.
func (o *serveOptions) findToken(env *environment, typed bool) error {
	const variable = "PERFDB_TOKEN"
	source := "--token"
	if !typed {
		source = variable
		o.Token = env.getenv(variable)
	}
	given := typed || o.Token != "" || slices.Contains(env.environment, variable+"=")
	o.Token = strings.TrimSpace(o.Token) // a file saved on Windows leaves a carriage return
	if given && o.Token == "" {
		return fmt.Errorf("%s is empty; give the secret that readers must know, or leave it unset to ask for none", source)
	}
	return nil
}

func (o *serveOptions) validate() (err error) {
	o.sandbox.Memory, err = humanize.ParseBytes(o.memory)
	if err != nil || o.sandbox.Memory < 64e6 {
		return fmt.Errorf("--sql-memory is %q; give a size of 64MB or more", o.memory)
	}
	if o.sandbox.Timeout <= 0 {
		return fmt.Errorf("--sql-timeout is %s; give a time such as 30s", o.sandbox.Timeout)
	}
	return nil
}

func (o *serveOptions) run(ctx context.Context, env *environment) error {
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(o.host, strconv.Itoa(int(o.port))))
	if err != nil {
		return usageErrorf("--host takes an address without a port, as 127.0.0.1: %w", err)
	}
	if !address.IP.IsLoopback() && o.Token == "" {
		return usageErrorf("others can reach %q, so it needs a token; set PERFDB_TOKEN, or give --token", o.host)
	}
	files, err := env.warehouse()
	if err != nil {
		return err
	}
	// Without ReadFile, since a reader's REF must not name this machine's files.
	db, err := env.openQuery(query.Options{})
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	socket, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; --port chooses another", err)
	}
	defer socket.Close()
	// Now, since a browser that gave up on a long first page would cancel the indexing too.
	if _, err := db.Names(ctx); err != nil {
		return err
	}
	if len(o.Hosts) > 0 && o.Token == "" {
		env.log.Warnings("whoever reaches " + o.Hosts[0] + " can read every run, unless its proxy asks who they are; " +
			"PERFDB_TOKEN makes perfdb ask")
	}
	shown := o.host
	o.Hosts = append(o.Hosts, o.host)
	if !address.IP.IsLoopback() {
		machine, _ := os.Hostname() // without it, the addresses still work
		o.Hosts = append(o.Hosts, machine)
		if address.IP == nil || address.IP.IsUnspecified() {
			shown = cmp.Or(machine, "localhost")
		}
		env.log.Warnings("the token and the pages travel unencrypted; " +
			"outside a trusted network, put a TLS proxy in front")
	}
	o.sandbox.Command = []string{self, "serve", "answer", "--db", files.Dir()}
	o.Ask = o.sandbox.Ask
	source := files.Dir()
	if env.trinoFlag != "" {
		o.Ask = refuseOnTrino
		source = "the runs in Trino"
	}
	o.Now = env.now
	o.SpellFlag = storedFlagName
	o.Examples = sqlExamples()
	o.Specs = storedSpecs
	access := "to readers who give the token"
	if o.Token == "" {
		access = "without asking for a token"
	}
	env.log.Notef("serving %s %s; Ctrl-C stops it", source, access)
	fmt.Fprintf(env.out, "http://%s/\n", net.JoinHostPort(shown, strconv.Itoa(socket.Addr().(*net.TCPAddr).Port)))
	return web.Serve(ctx, socket, web.NewHandler(db, o.Options), env.stderr)
}

func refuseOnTrino(context.Context, string, int) (web.Answer, error) {
	return web.Answer{}, errors.New("this dashboard reads from Trino, where it cannot confine a query; use perfdb sql --trino")
}

func storedFlagName(name string) string {
	for stored := range launch.Respell(launch.VLLM, map[string]string{name: "true"}) {
		name = stored
	}
	return name
}

func sqlExamples() (examples []web.Example) {
	for _, named := range query.NamedQueries() {
		if len(named.Params) == 0 {
			examples = append(examples, web.Example{Name: named.Name, Summary: named.Summary, SQL: named.SQL})
		}
	}
	return examples
}

// newAnswerCommand is the process of a web.Sandbox.
func newAnswerCommand(env *environment) *cobra.Command {
	return &cobra.Command{
		Use: "answer ROWS MEMORY", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			answer, err := answerConfined(command.Context(), env, args[0], args[1])
			return web.WriteAnswer(env.out, answer, err)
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
	env.db, err = query.Open(env.dbFlag, query.Options{MemoryLimit: memory})
	if err != nil {
		return web.Answer{}, err
	}
	rows, err := env.db.Confined(ctx, string(text), limit)
	if err != nil {
		return web.Answer{}, err
	}
	answer := web.Answer{Columns: rows.Columns, Rows: slices.Collect(rows.All()), Problems: env.db.Problems()}
	return answer, rows.Close()
}
