package study

import (
	"errors"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
)

func launchOf(label, notation string) Launch {
	return Launch{Label: label, Rows: new(rowtest.Diary).Runs(notation)}
}

func TestAnOutageCountsAgainstNoSetup(t *testing.T) {
	var l ledger
	for _, launch := range []Launch{
		launchOf("a", ""), launchOf("b", "status=failed"), launchOf("c", "status=failed"), launchOf("d", "status=failed"),
	} {
		if _, due := l.control(); due {
			t.Fatalf("a control is due before %s", launch.Label)
		}
		if err := l.add(launch); err != nil {
			t.Fatal(err)
		}
	}
	if control, due := l.control(); !due || control.Label != "a" {
		t.Fatalf("the control is %q", control.Label)
	}
	sound := l
	sound.launches = append([]Launch(nil), l.launches...)
	if err := sound.add(launchOf("a", "")); err != nil || len(sound.launches) != 5 {
		t.Errorf("after a control that serves: %v, %d launches", err, len(sound.launches))
	}
	if err := l.add(launchOf("a", "status=failed")); !errors.Is(err, errOutage) || len(l.launches) != 1 {
		t.Errorf("after a control that fails: %v, %d launches", err, len(l.launches))
	}
}

func TestALaunchOfAnotherModelDoesNotCount(t *testing.T) {
	l := ledger{launches: []Launch{launchOf("a", "")}}
	err := l.add(launchOf("a", "model=org/other"))
	if err == nil || !strings.Contains(err.Error(), "org/other") || len(l.launches) != 1 {
		t.Errorf("%v, %d launches", err, len(l.launches))
	}
}
