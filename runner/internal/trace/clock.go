package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
)

// joinDates leaves each row's whole time in one cell.
func (l *log) joinDates() {
	first := l.rows[0].cells
	hasTime := l.layout.has(fieldTime)
	joins := hasTime && l.layout.has(fieldDate) && spelling.IsClockTime(first[fieldTime])
	// Beside a date with its time of day, a number headed "time" is how long the request took.
	replaces := !hasTime || l.layout[fieldTime].mayBeDuration() && strings.Contains(first[fieldDate], ":")
	for i := range l.rows {
		cells := &l.rows[i].cells
		if joins {
			cells[fieldTime] = cells[fieldDate] + " " + cells[fieldTime]
		} else if replaces {
			cells[fieldTime] = cells[fieldDate]
		}
	}
	if replaces && !joins {
		l.layout[fieldTime] = l.layout[fieldDate]
	}
}

// times returns each row's time after the first row's.
func (l *log) times(f format, options Options) ([]time.Duration, error) {
	first := l.rows[0].cells[fieldTime]
	_, notCompact := time.Parse(compactDate, first)
	switch {
	case notCompact == nil && options.TimeUnit == 0:
	case spelling.IsQuantity(first) && !strings.Contains(first, "/"):
		return l.numericTimes(f, options.TimeUnit)
	case shortClock.MatchString(first):
		return l.shortClockTimes(options.TimeUnit)
	case spelling.IsClockTime(strings.Replace(first, ",", ".", 1)):
		return l.clockTimes(day, timeOfDay)
	}
	order := cmp.Or(options.DateOrder, spelling.DateOrderOf(l.column(fieldTime)))
	times, err := l.dates(order)
	if !errors.Is(err, spelling.ErrNeedsOption) {
		return times, err
	}
	// Only the gaps matter, and within one day both orders give the same.
	dayFirst, _ := l.dates(spelling.DayFirst)
	monthFirst, _ := l.dates(spelling.MonthFirst)
	if dayFirst == nil || !slices.Equal(dayFirst, monthFirst) {
		return nil, err
	}
	return dayFirst, nil
}

var errFarOff = errors.New("is more than ten years from the first row's time")

func (l *log) dates(order string) ([]time.Duration, error) {
	times := make([]time.Duration, len(l.rows))
	var first time.Time
	for i := range l.rows {
		r := &l.rows[i]
		date, err := parseDate(r.cells[fieldTime], order)
		if err != nil {
			return nil, l.cellError(r, fieldTime, err)
		}
		if i == 0 {
			first = date
		}
		times[i] = date.Sub(first)
		if times[i].Abs() > maxSpan {
			return nil, l.cellError(r, fieldTime, errFarOff)
		}
	}
	return times, nil
}

// Trying these is many times as fast as finding a layout.
var usualLayouts = []string{time.DateTime, time.DateTime + "Z07:00", time.RFC3339, compactDate}

const compactDate = "20060102150405"

func parseDate(cell, order string) (time.Time, error) {
	for _, layout := range usualLayouts {
		date, err := time.Parse(layout, cell)
		if err == nil {
			return date.Truncate(time.Microsecond), nil
		}
	}
	cell = strings.Replace(spelling.Plain(cell), " @ ", " ", 1) // as Kibana writes it
	return spelling.ParseDate(cell, order)
}

const day = 24 * time.Hour

var errNotClockTime = errors.New("is not a time of day, as the first row's is")

// clockTimes reads a clock that starts again after a period. Rows may be a little out of order.
func (l *log) clockTimes(period time.Duration, read func(cell string) (time.Duration, bool)) ([]time.Duration, error) {
	times := make([]time.Duration, len(l.rows))
	var previous time.Duration
	for i := range l.rows {
		r := &l.rows[i]
		clock, ok := read(strings.Replace(r.cells[fieldTime], ",", ".", 1))
		if !ok {
			return nil, l.cellError(r, fieldTime, errNotClockTime)
		}
		gap := clock - previous
		if gap < -period/2 {
			gap += period
		} else if gap > period-period/24 && clock < period {
			gap -= period
		}
		if i > 0 {
			times[i] = times[i-1] + gap
		}
		previous = clock
	}
	return times, nil
}

func timeOfDay(cell string) (time.Duration, bool) {
	clock, err := spelling.ParseDate("2000-01-01 "+cell, "")
	return clock.Sub(clock.Truncate(day)), err == nil && spelling.IsClockTime(cell)
}

// shortClock matches hours and minutes, or minutes and seconds, to which a spreadsheet cuts a date with a fraction.
var shortClock = lazy.MustCompile(`^(\d{1,3}):(\d\d([.,]\d+)?)$`)

func (l *log) shortClockTimes(unit time.Duration) ([]time.Duration, error) {
	first := &l.rows[0]
	if unit == 0 && strings.ContainsAny(first.cells[fieldTime], ".,") {
		unit = time.Second
	}
	period, known := map[time.Duration]time.Duration{time.Second: time.Hour, time.Minute: day}[unit]
	if !known {
		return nil, l.cellError(first, fieldTime,
			errors.New("could end in minutes or in seconds; give --time-unit min or --time-unit s"))
	}
	return l.clockTimes(period, func(cell string) (time.Duration, bool) {
		parts := shortClock.FindStringSubmatch(cell)
		if parts == nil {
			return 0, false
		}
		sixties, _ := strconv.ParseFloat(parts[1], 64) // the pattern has numbers
		ones, _ := strconv.ParseFloat(parts[2], 64)
		return time.Duration((60*sixties + ones) * float64(unit)).Round(time.Microsecond), true
	})
}

var errNotTime = errors.New("is not a number, as the first row's time is")

func (l *log) numericTimes(f format, given time.Duration) ([]time.Duration, error) {
	values := make([]float64, len(l.rows))
	units := make([]time.Duration, len(l.rows)) // where a cell names its own
	for i := range l.rows {
		var err error
		values[i], units[i], err = l.number(l.rows[i].cells[fieldTime])
		if err != nil {
			return nil, l.cellError(&l.rows[i], fieldTime, err)
		}
	}
	if l.isRoundedEpoch(values) {
		return nil, l.cellError(&l.rows[0], fieldTime, errRounded)
	}
	unit := cmp.Or(given, l.layout[fieldTime].unit, slices.Max(units), epochUnit(values[0]), f.unitFor(values))
	if unit == 0 {
		return nil, l.unitError(slices.Max(values) - slices.Min(values))
	}
	times := make([]time.Duration, len(values))
	inUnit := func(i int) float64 { return values[i] * (float64(cmp.Or(units[i], unit)) / float64(unit)) }
	for i := range values {
		since := (inUnit(i) - inUnit(0)) * float64(unit)
		if math.Abs(since) > float64(maxSpan) {
			return nil, l.cellError(&l.rows[i], fieldTime, errFarOff)
		}
		times[i] = time.Duration(since).Round(time.Microsecond)
	}
	return times, nil
}

var (
	fewDigits  = lazy.MustCompile(`^\d([.,]\d{1,7})?[eE]\+?\d+$`)
	errRounded = errors.New("is a Unix time that a spreadsheet has rounded to minutes or hours; " +
		"use the original log, or format the column as a number and save it again")
)

func (l *log) isRoundedEpoch(values []float64) bool {
	isExact := func(r row) bool { return !fewDigits.MatchString(r.cells[fieldTime]) }
	return epochUnit(values[0]) > 0 && !slices.ContainsFunc(l.rows, isExact)
}

func (l *log) number(cell string) (value float64, unit time.Duration, err error) {
	plain := "0123456789"
	if l.numbers.Decimal == spelling.DecimalPoint {
		plain = "0123456789."
	}
	value, err = strconv.ParseFloat(cell, 64)
	if err == nil && strings.Trim(cell, plain) == "" {
		return value, 0, nil
	}
	quantity, ok := spelling.ParseQuantity(spelling.Plain(cell))
	unit = durationOf(quantity.Unit)
	if !ok || quantity.Multiplier != "" || quantity.OutOf || quantity.Unit.Kind != "" && unit == 0 {
		return 0, 0, errNotTime
	}
	value, err = l.numbers.Value(quantity, false)
	return value, unit, err
}

// epochUnit is the unit in which a number is a Unix time of these years, or 0.
// A clock that counts from a machine's start seldom lands in so narrow a range.
func epochUnit(value float64) time.Duration {
	const from, to = 1.5e9, 2.2e9 // 2017 to 2039
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
		if seconds := value * unit.Seconds(); seconds >= from && seconds < to {
			return unit
		}
	}
	return 0
}

// unitFor doubts a file with Mooncake's keys and fractions, since other traces write seconds under them.
func (f format) unitFor(values []float64) time.Duration {
	hasFraction := func(value float64) bool { return value != math.Trunc(value) }
	if f.name == mooncake && slices.ContainsFunc(values, hasFraction) {
		return 0
	}
	return f.timeUnit
}

func (l *log) unitError(span float64) error {
	text := strconv.FormatFloat(math.Round(span*1000)/1000, 'f', -1, 64)
	return fmt.Errorf("%s has no unit, so the trace could last %s seconds or %[2]s milliseconds; "+
		"give --time-unit s, ms, us or ns, or d for a spreadsheet's dates", l.layout[fieldTime].title, text)
}
