package record

import (
	"math"
	"strconv"
	"time"

	"perfdb/internal/text/spelling"
)

// MaxCount is the largest whole number that is taken for a count.
const MaxCount = 1 << 50

// Finite is nil for NaN and the infinities.
func Finite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

// Positive is nil for 0, which tools write for what they did not measure.
func Positive[T int | float64](x *T) *T {
	if x == nil || *x <= 0 {
		return nil
	}
	return x
}

// Scaled multiplies, and rounds off the binary noise that makes 1.1 s 1100.0000000000002 ms.
func Scaled(x *float64, factor float64) *float64 {
	if x == nil || factor == 1 {
		return x
	}
	product, _ := strconv.ParseFloat(strconv.FormatFloat(*x*factor, 'g', 15, 64), 64) // out of range is infinite
	return Finite(product)
}

// Rounded is nil for what is too large to be a count.
func Rounded(x *float64) *int {
	if x == nil || math.Abs(*x) > MaxCount {
		return nil
	}
	return new(int(math.Round(*x)))
}

// ValueOr reads a value that may be NULL.
func ValueOr[T any](x *T, otherwise T) T {
	if x == nil {
		return otherwise
	}
	return *x
}

// UnixTime reads seconds or milliseconds since 1970.
func UnixTime(seconds float64) time.Time {
	if seconds > 1e11 { // milliseconds
		seconds /= 1000
	}
	if seconds <= 0 || seconds > 1e11 {
		return time.Time{}
	}
	return Storable(time.UnixMicro(int64(math.Round(seconds * 1e6))))
}

// Storable returns the zero time for a year in which nothing was measured.
func Storable(t time.Time) time.Time { return spelling.Storable(t) }
