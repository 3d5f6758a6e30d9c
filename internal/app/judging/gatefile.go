package judging

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"perfdb/internal/judge"
	"perfdb/internal/judge/aicr"
	"perfdb/internal/text/input"
)

// Enough for every metric at each of a run's 10,000 points.
const maxBaselineSize = 256 << 20

// ReadGateFile returns the text of an overlay or a baseline, and nil for any other file.
func ReadGateFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := input.Decode(file, unicode.UTF8)
	text, err := io.ReadAll(io.LimitReader(decoded, aicr.MaxSize+1))
	switch {
	case err != nil:
		return nil, err
	case aicr.IsOverlay(text):
		return text, nil
	case !gjson.GetBytes(text, "limits").Exists() && !gjson.GetBytes(text, "run_ids").Exists():
		return nil, nil
	}
	return input.Text(io.MultiReader(bytes.NewReader(text), decoded), maxBaselineSize)
}

// ReadOverlay returns an overlay with its bytes as they are, to be edited.
func ReadOverlay(path string) (*aicr.Overlay, []byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, aicr.MaxSize+1))
	if err != nil {
		return nil, nil, err
	}
	if len(text) <= aicr.MaxSize && !utf8.Valid(text) {
		return nil, nil, fmt.Errorf("%s is unchanged: it is not UTF-8; save it as UTF-8", path)
	}
	overlay, err := aicr.Parse(text)
	if err != nil {
		return nil, nil, fmt.Errorf("%s is unchanged: %w", path, err)
	}
	return overlay, text, nil
}

// An against is where a gate's limits come from: a baseline file, an overlay,
// or else the history of the REF in name. The zero value sets no limits.
type against struct {
	name     string
	baseline *judge.Baseline
	overlay  *aicr.Overlay
}

// parseAgainst reads a file of limits, and refuses one that would check nothing.
func parseAgainst(name string) (against, error) {
	a := against{name: name}
	text, err := ReadGateFile(name)
	// A mistyped file must not pass for a REF that has no history yet.
	isFile := slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
	switch {
	case errors.Is(err, os.ErrNotExist) && isFile:
		return a, fmt.Errorf("%s does not exist; write it with: perfdb baseline REF --out %[1]s", name)
	case errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.ENOTDIR) || err == nil && text == nil:
		return a, nil
	case err != nil:
	case aicr.IsOverlay(text):
		if a.overlay, err = aicr.Parse(text); err == nil {
			err = a.overlay.Validate()
		}
	default:
		a.baseline, err = judge.ParseBaseline(text)
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", name, err)
	}
	return a, nil
}
