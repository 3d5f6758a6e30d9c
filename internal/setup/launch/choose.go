package launch

import (
	"errors"
	"maps"
	"path"
	"slices"

	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// A candidate is a call of a script, read as a launch.
type candidate struct {
	call    call
	command Command
}

// choose returns the script's server: the first that perfdb knows, or else a program that may start one.
func (s *script) choose() (Command, error) {
	var known, others []candidate
	failure := errors.New("it holds no command")
	for _, call := range s.calls {
		command, err := parseWords(call.words, call.env)
		command.Defaults = slices.Concat(call.defaults, command.Defaults)
		switch {
		case err != nil:
			failure = err
		case command.Engine != "":
			known = append(known, candidate{call, command})
		default:
			others = append(others, candidate{call, command})
		}
	}
	// A front end gives way to its worker.
	engines := slices.DeleteFunc(slices.Clone(known), func(c candidate) bool { return c.command.Engine == Dynamo })
	switch {
	case len(engines) > 0:
		return s.takeFirst(engines, known), nil
	case len(known)+len(others) == 0 || errors.Is(failure, errClient):
		return Command{}, failure
	case len(known) > 0:
		return s.takeFirst(known, known), nil
	}
	return s.guess(others), nil
}

func (s *script) takeFirst(engines, all []candidate) Command {
	for _, server := range all {
		s.servers = append(s.servers, server.call)
	}
	first := engines[0].command
	differs := func(c candidate) bool {
		const tp = "tensor-parallel-size" // which has a column, and is not among the speed flags
		return c.command.Model != first.Model || c.command.Flags[tp] != first.Flags[tp] ||
			!maps.Equal(speedFlags(c.command), speedFlags(first))
	}
	if slices.ContainsFunc(engines, differs) {
		first.Doubts = append(first.Doubts, "the launch command holds several servers that differ, and the first "+
			"is recorded; give only the one that was measured, and --gpus if they serve together")
	}
	s.configFile = first.ConfigFile()
	first.MergeMounted(s.files)
	return first
}

// speedFlags leaves out such as the port, in which replicas differ.
func speedFlags(c Command) map[string]string {
	return (&schema.Setup{Flags: c.Flags}).SpeedFlags()
}

var starter = lazy.MustCompile(`(?i)serv|launch|start|\.(sh|py)$`)

// guess takes no other program for the server where it cannot tell, since its arguments may be secrets.
func (s *script) guess(all []candidate) Command {
	likely := all
	if len(likely) > 1 {
		likely = slices.DeleteFunc(slices.Clone(likely), func(c candidate) bool { return isUtility(c.call.words) })
	}
	if len(likely) > 1 {
		likely = slices.DeleteFunc(likely, func(c candidate) bool { return !mayStartServer(c) })
	}
	if len(likely) == 0 {
		unknown := parseFlags("", nil, map[string]string{})
		unknown.Doubts = []string{"none of the launch command's lines is a server that perfdb knows; give only that line"}
		return unknown
	}
	best := likely[0]
	for _, other := range likely[1:] {
		if len(other.command.Flags) >= len(best.command.Flags) {
			best = other
		}
	}
	s.servers = []call{best.call}
	return best.command
}

func mayStartServer(c candidate) bool {
	named := c.call.words[:min(len(c.call.words), 3)] // as far as python -m MODULE
	return c.command.Image != "" ||
		slices.ContainsFunc(named, func(word string) bool { return starter.MatchString(path.Base(word)) })
}
