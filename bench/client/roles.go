//go:build linux

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"

	"perfdb/bench/internal/discard"
	"perfdb/bench/internal/metronome"
	"perfdb/bench/internal/nethttp"
)

// roles are what this program does when its first argument names one.
var roles = map[string]func(args []string) error{
	"serve":    serveRole,
	"discard":  clientRole(discard.Run),
	"net-http": clientRole(nethttp.Run),
	"write":    writeRole,
}

// serveRole prints its address and serves until standard input gives a
// metronome.Load or ends. It then prints that load's metronome.Truth.
func serveRole(args []string) error {
	var timing metronome.Timing
	flags := flag.NewFlagSet("serve", flag.ExitOnError)
	flags.DurationVar(&timing.TTFT, "ttft", 0, "the time to the first token")
	flags.DurationVar(&timing.Gap, "gap", 0, "the time between tokens; 0 writes each reply at once")
	flags.BoolVar(&timing.Skim, "skim", false, "drops huge bodies unread")
	_ = flags.Parse(args) // it exits on an error
	server, err := metronome.Listen(timing)
	if err != nil {
		return err
	}
	fmt.Println(server.Address())
	asked := make(chan metronome.Load, 1)
	go func() {
		var load metronome.Load
		_ = json.NewDecoder(os.Stdin).Decode(&load) // no load has the zero Truth
		asked <- load
		server.Stop()
	}()
	served, err := server.Serve()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(served.Truth(<-asked))
}

// clientRole takes a discard.Load as JSON and prints the discard.Result.
func clientRole(run func(discard.Load) (discard.Result, error)) func([]string) error {
	return func(args []string) error {
		var load discard.Load
		if len(args) != 1 || json.Unmarshal([]byte(args[0]), &load) != nil || load.Requests < 1 || load.Input < 1 {
			return fmt.Errorf("%q is not one load as JSON", args)
		}
		result, err := run(load)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(result)
	}
}
