package report

import (
	"fmt"
	"testing"

	"perfdb/internal/output/chart"
	"perfdb/schema"
)

func drawing(watts float64) func(*schema.Result) {
	return func(row *schema.Result) {
		row.GPUPowerW, row.JoulesPerOutputToken = &watts, new(watts/float64(500*(row.Point+1)))
	}
}

func TestARunsTimelineHasItsPowerAndThrottling(t *testing.T) {
	t.Parallel()
	bundle := detailed(onePoint(sweepRun(0, "a", drawing(600))))
	for i, throttled := range []int{0, 1, 2, 0, 1} { // between the server's samples
		bundle.Samples = append(bundle.Samples, schema.Sample{ElapsedS: float64(i+1) / 4, GPUPowerW: new(610.0), GPUsThrottled: &throttled})
	}
	document := mustReport(t, memory{bundle}, Options{})
	wantTexts(t, svgOf(t, document, "power"), "GPU power: 610 W", ">throttled<")
	wantTexts(t, fmt.Sprint(document.Tiles), "1.20 J", "GPU power: 600 W")
	var shaded []float64
	for _, f := range document.figures() {
		for _, layer := range f.Layers {
			if band, is := layer.(chart.Band); is {
				shaded = append(shaded, band.X0, band.X1)
			}
		}
	}
	if got := fmt.Sprint(shaded); got != "[1 1.25 0.25 0.75]" {
		t.Errorf("the shaded times are %s", got)
	}
}

func TestAComparisonHasEnergyAndConversationsWhereAllSidesDo(t *testing.T) {
	t.Parallel()
	later := func(ms float64) func(*schema.Result) { return func(row *schema.Result) { row.LaterTurnTTFTP50 = &ms } }
	warehouse := memory{sweepRun(0, "a", drawing(600), later(90)), sweepRun(1, "b", drawing(450), later(30)), sweepRun(2, "c")}
	document := mustReport(t, warehouse, Options{}, "a", "b")
	wantTexts(t, htmlOf(t, document), `id="conversations"`, "-66.7%")
	wantTexts(t, svgOf(t, document, "comparison"), tokenEnergy.Label, ">-25.0%<")
	wantTexts(t, svgOf(t, document, "energy"), ": 0.9 J", ": 1.20 J")
	for _, s := range mustReport(t, warehouse, Options{}, "a", "c").Sections {
		if s.ID == "conversations" {
			t.Errorf("%s is compared, which one side lacks", s.ID)
		}
	}
}
