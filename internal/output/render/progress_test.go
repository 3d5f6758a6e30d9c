package render

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestALogShowsHowALaunchStands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := printed(FormatTable, func(log *Output) {
			meter := NewMeter(log, false)
			defer meter.Close()
			launch := Launch{Name: "a", Number: 1, Of: 6, LastLine: func() string { return "Loading weights" }}
			meter.Starting(launch)
			time.Sleep(40 * time.Second)
			meter.Started()
			meter.Progress(Progress{Label: "c=8", Step: 1, Steps: 2, OutputTokS: 900, Left: TimeLeft{Time: time.Minute}})
			time.Sleep(40 * time.Second)
			launch.Number, launch.Left = 2, TimeLeft{Time: 400 * time.Second}
			meter.Starting(launch)
			time.Sleep(20 * time.Second)
		})
		const want = `starting the server of a (launch 1 of 6)
launch 1 of 6, 30 s elapsed; waiting for the server: 30 s | Loading weights
the server is up after 40 s
launch 1 of 6, 60 s elapsed, about 60 s left in this launch; [1/2] c=8  900 tok/s  0 done
starting the server of a (launch 2 of 6, about 7 min left)
launch 2 of 6, 90 s elapsed, about 6 min left; waiting for the server: 10 s (last time 40 s) | Loading weights
`
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestHoursOfWorkDoNotFloodALog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := printed(FormatTable, func(log *Output) {
			meter := NewMeter(log, false)
			meter.Progress(Progress{Label: "c=8", Steps: 1})
			time.Sleep(3 * time.Hour)
			meter.Close()
			time.Sleep(24 * time.Hour)
		})
		if lines := strings.Count(got, "\n"); lines < 36 || lines > 70 || strings.Contains(got, "left") {
			t.Errorf("%d lines in three hours:\n%s", lines, got)
		}
	})
}
