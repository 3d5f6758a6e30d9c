//go:build !unix

package runner

import "math"

func openFileLimit() int { return math.MaxInt32 }
