package serverproc

import (
	"os"
	"slices"
	"strings"
	"unicode"

	"perfdb/internal/measure/endpoint"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
)

const (
	tailLines    = 30
	tailBytes    = 32 << 10
	detailLines  = 3
	longestError = 600
)

// A Log is what a start command printed, without colour codes or secrets.
type Log struct {
	Text string
	// FirstError is on one line, and is "" where the log shows none. Of a server that
	// became healthy it is the first since then, for it outlived the others.
	FirstError string
}

// Tail returns the last lines.
func (l Log) Tail() string {
	return lastLines(l.Text)
}

func lastLines(text string) string {
	lines := strings.FieldsFunc(text, func(char rune) bool { return char == '\n' })
	tail := strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
	return strings.ToValidUTF8(tail[max(0, len(tail)-tailBytes):], "")
}

// knownSecrets gathers what a server is given, by its commands, by the variables
// that it inherits and by its clients. It may print any of them bare.
func knownSecrets(start, stop string, clients []*endpoint.Client) secret.Values {
	var known secret.Values
	known.AddCommand(start, os.Getenv)
	known.AddCommand(stop, os.Getenv)
	known.AddEnvironment(os.Environ())
	for _, client := range clients {
		known.AddAll(client.Secrets())
	}
	return known
}

var terminalCode = lazy.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))`)

// clean takes the colours out first, since one may stand between a secret and its name.
func clean(printed []byte, scrub func(string) string) string {
	text := terminalCode.ReplaceAllString(strings.ToValidUTF8(string(printed), "?"), "")
	text = strings.Map(func(char rune) rune {
		switch {
		case char == '\r': // a progress bar
			return '\n'
		case unicode.IsControl(char) && char != '\n' && char != '\t':
			return -1
		}
		return char
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	return secret.Redact(scrub(text))
}

var (
	// What vLLM and SGLang put before each line, also within a traceback: the
	// process, the level, the time and the source file.
	linePrefix = lazy.MustCompile(`^(?:\(\w+ pid=\d+\) ?)*(?:([A-Z]+) [\d-]+ [\d:]+ \[[^\]]*\] ?|\[\d{4}-[^\]]*\] ?)?`)
	// The last line of a traceback, or a refusal of the arguments.
	exception = lazy.MustCompile(`^([\w.]*(Error|Exception|Timeout)(: |$)|[\w. -]+: error: )`)
	// A healthy vLLM logs an optional module that it cannot import as an error.
	harmlessLine = lazy.MustCompile(`\b(DEBUG|INFO|WARN|WARNING)\b|Warning: |^Failed to import `)
	errorWord    = lazy.MustCompile(`(?i)\b(error|fatal|panic|panicked|killed|out of memory|segmentation fault|` +
		`not found|no such file|permission denied)\b`)
)

// firstError prefers an exception to a line that only speaks of an error. It takes
// the first, since a server's outer processes go on to report that an inner one failed.
func firstError(text string) string {
	var messages []string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \n")
		prefix := linePrefix.FindStringSubmatch(line)
		if !harmlessLine.MatchString(prefix[1]) {
			messages = append(messages, line[len(prefix[0]):])
		}
	}
	at := slices.IndexFunc(messages, exception.MatchString)
	if at >= 0 {
		return oneLine(withDetails(messages[at:]))
	}
	for _, message := range messages {
		if errorWord.MatchString(message) && !harmlessLine.MatchString(message) {
			return oneLine(message)
		}
	}
	return ""
}

// withDetails returns an exception's line and, where that only counts the errors
// as pydantic's does, the lines that explain the first.
func withDetails(messages []string) string {
	text := messages[0]
	if !strings.Contains(text, "validation error") {
		return text
	}
	text += ":"
	for _, detail := range messages[1:min(len(messages), 1+detailLines)] {
		reason, _, isLast := strings.Cut(detail, " [type=")
		text += " " + reason
		if isLast {
			break
		}
	}
	return text
}

func oneLine(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > longestError {
		text = strings.ToValidUTF8(text[:longestError], "") + "…"
	}
	return text
}
