package lab

import (
	"fmt"
	"time"
)

// A Budget counts launches that are chosen as they go, and tells how long the rest will take.
type Budget struct {
	Limit int
	Used  int
	// Expected is how many are likely to be used in all. Zero means the limit.
	Expected int

	timed int // launches of this process; a resumed study has used more
	spent time.Duration
}

// Left returns how many launches may still be made.
func (b *Budget) Left() int { return max(0, b.Limit-b.Used) }

func (b *Budget) charge(began time.Time, now func() time.Time) {
	b.Used++
	b.timed++
	b.spent += now().Sub(began)
}

// describeNext is as "launch 7 of at most 30, about 25 min left".
func (b *Budget) describeNext() string {
	text := fmt.Sprintf("launch %d of at most %d", b.Used+1, b.Limit)
	if b.timed == 0 {
		return text
	}
	each := b.spent / time.Duration(b.timed)
	if b.Expected == 0 {
		return text + ", up to " + roughly(each*time.Duration(b.Left())) + " left"
	}
	left := min(max(b.Expected-b.Used, 1), b.Left())
	return text + ", about " + roughly(each*time.Duration(left)) + " left"
}

func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0f s", max(d.Seconds(), 1))
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}
