package spec

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"perfdb/internal/text/spelling"
)

func parseTrace(text string) (string, error) {
	if text == "" { // as from an unset variable
		return "", errors.New("it is empty; give the path of a trace")
	}
	return text, nil
}

// parseSpeed also takes 2x.
func parseSpeed(text string) (float64, error) {
	return parsePositive(strings.TrimRight(text, "xX×"))
}

// Spreadsheets count time in days.
var longTimeUnits = spelling.Index(map[time.Duration]string{time.Hour: "h hours", 24 * time.Hour: "d days"})

func parseTimeUnit(text string) (time.Duration, error) {
	name := strings.ToLower(text)
	if unit := spelling.Units[name]; unit.Kind == spelling.KindTime {
		return time.Duration(unit.Factor*float64(time.Millisecond) + 0.5), nil
	}
	if unit, known := longTimeUnits[name]; known {
		return unit, nil
	}
	return 0, fmt.Errorf("%q is not one of s, ms, us, ns, min, h, d", text)
}
