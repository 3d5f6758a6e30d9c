package judging

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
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

// readGateFile returns the text of an overlay or a baseline, and nil for any other file.
func readGateFile(path string) ([]byte, error) {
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

// readOverlay returns an overlay with its bytes as they are, to be edited.
func readOverlay(path string) (*aicr.Overlay, []byte, error) {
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

func (a against) isRef() bool { return a.name != "" && a.baseline == nil && a.overlay == nil }

// parseAgainst reads a file of limits, and refuses one that would check nothing.
func parseAgainst(name string) (against, error) {
	a := against{name: name}
	text, err := readGateFile(name)
	isNoFile := errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.ENOTDIR)
	switch {
	case isNoFile || err == nil && text == nil:
		return a, nil
	case err != nil:
	case aicr.IsOverlay(text):
		a.overlay, err = aicr.Parse(text)
		if err == nil {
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
