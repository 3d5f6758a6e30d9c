package secret

import (
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

var (
	nameWord = lazy.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// Matched against a name's lower-case words, joined by dashes.
	secretName = lazy.MustCompile(
		`(password|passwd|passphrase|secret|credentials?|authorization|authentication|cookie|apikey)(-|$)` +
			`|(^|-)(api|access|private)-keys?(-|$)|(^|-)(hf|hub|auth|access|api|bearer)-?token(-|$)` +
			`|.-key$|(^|-)(auth|pat|bearer|hft|jwt|jwt-assertion)$|(db|user|proxy|admin)-pass$|otlp-(\w+-)?headers$` +
			`|(^|-)(etcd|redis|valkey|nats|mongo|mysql|postgres|registry|smtp|auth|login)-(pass|pwd?)$`)
	// A name that ends so says where a secret is, or what kind.
	aboutSecret = lazy.MustCompile(`-(file|path|dir|env|name|type|ref)$|` +
		`allow-credentials$|(cache|sort|routing|topology)-key$`)
	// A unit, as "Bytes/token" or "$/1M token".
	perToken = lazy.MustCompile(`(?i)(^|[^a-z])([kmg]i?b|bytes?|bits?|[mnuµ]?s|secs?|seconds|m?j|joules?|` +
		`m?wh|[gt]?flops?|cost|usd|price|energy|time|latency|memory|kv|cache|chars?|words?|[$€])\)? ?/ ?(1?[km] ?)?token\W*$`)
	// Beside one of these, "token" is a piece of text.
	textTokenWords = strings.Fields(`eos bos pad unk sep cls mask stop start end first last next per inter max min num
		batched output input prompt special image video audio think prefill decode total mean median`)
)

// IsName reports whether a flag, variable, header or JSON key of this name
// holds a credential.
func IsName(name string) bool {
	words := nameWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	joined := strings.Join(words, "-")
	switch {
	case joined == "" || aboutSecret.MatchString(joined):
		return false
	case secretName.MatchString(joined),
		abbreviates(joined, "api-k", "api-key"), abbreviates(joined, "hf-t", "hf-token"):
		return true
	}
	return words[len(words)-1] == "token" && !perToken.MatchString(name) &&
		!slices.ContainsFunc(words, func(word string) bool { return slices.Contains(textTokenWords, word) })
}

var (
	credentialKey = lazy.MustCompile(`(?i)(api|access|private|secret|auth)[_-]?key$`)
	randomValue   = lazy.MustCompile(`[A-Za-z0-9]{16}`)
)

// isLabel reports whether a variable such as MODEL_KEY more likely names something. It is
// still hidden beside its name, but its value is not looked for elsewhere.
func isLabel(name, value string) bool {
	return strings.HasSuffix(name, "_KEY") && !credentialKey.MatchString(name) && !randomValue.MatchString(value)
}

// holds is IsName where the value is at hand, which settles names such as X_PASS.
func holds(name, value string) bool {
	return IsName(name) || schema.VariableIsPassword(name, value)
}

// mayHold reports whether a name holds a credential with some value.
func mayHold(name string) bool {
	return holds(name, Redacted)
}

// isSetting reports whether a name that may hold a credential does not with this value.
func isSetting(name, value string) bool {
	return mayHold(name) && !holds(name, value)
}

func abbreviates(name, shortest, full string) bool {
	return strings.HasPrefix(name, shortest) && strings.HasPrefix(full, name)
}

// takesSeveral reports whether every word up to the next flag is a secret.
func takesSeveral(flag string) bool {
	return strings.HasPrefix(flag, "--api")
}
