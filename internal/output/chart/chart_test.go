package chart

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
)

func TestTicksAreRound(t *testing.T) {
	for _, test := range []struct {
		scale     Scale
		low, high float64
		want      string
	}{
		{FromZero, 900, 18093, "0 5,000 10,000 15,000"},
		{Tight, 0.1, 0.6, "0.1 0.2 0.3 0.4 0.5 0.6"},
		{Ratio, 0.9, 1.133, "−10% −5% 0% +5% +10%"},
		{Log, 9, 11000, "1 10 100 1,000 10,000"},
	} {
		_, _, ticks := test.scale.divide(test.low, test.high+1e-9, 5)
		var labels []string
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != test.want {
			t.Errorf("%v to %v: got %s, want %s", test.low, test.high, got, test.want)
		}
	}
}

func TestThinningKeepsASpike(t *testing.T) {
	line := make([]vg.Point, 10_000)
	for i := range line {
		line[i] = vg.Point{X: vg.Length(i) / 100, Y: vg.Length(i % 2)}
	}
	line[4321].Y = -50
	if kept := outline(line); len(kept) > 200 || !slices.Contains(kept, line[4321]) {
		t.Errorf("kept %d points, or lost the spike", len(kept))
	}
}

var drawnText = regexp.MustCompile(`<text [^>]*x="([-\d.]+)"[^>]*>([^<]*)<`)

func TestLongNamesStayWithinAPhonesWidth(t *testing.T) {
	name := strings.Repeat("a-very-long-name/", 30) + "n=512"
	c := Chart{X: Axis{Label: "change", Scale: Ratio}, Y: Axis{Names: []string{name}}, Legend: []Key{{Label: name}, {Label: "b"}}}
	c.Add(Intervals{{Value: 1.2, Low: 0.5, High: 30, Text: "+20.0%"}}, Rule{At: 1, Vertical: true, Label: name})
	svg := c.Inline(340)
	for _, text := range drawnText.FindAllStringSubmatch(svg, -1) {
		x, _ := strconv.ParseFloat(text[1], 64)
		if end := x + float64(textStyle(Text, smallSize).Width(text[2])); x < -1 || end > 340 {
			t.Errorf("%q runs from %.0f to %.0f", text[2], x, end)
		}
	}
	if ends := strings.Count(svg, "n=512<"); ends != 3 {
		t.Errorf("%d of the 3 names kept their end", ends)
	}
}

func TestAChartKnowsWhichScriptsAPNGLacks(t *testing.T) {
	for name, want := range map[string]bool{"1024→128 × größe Привет αβ □": true, "基准": false, "שלום": false, "مرحبا": false, "🚀": false} {
		c := Chart{Title: "a", Legend: []Key{{Label: name}}}
		if c.FitsPNG() != want {
			t.Errorf("%s fits a PNG: %t", name, !want)
		}
	}
	if width := textStyle(Text, fontSize).Width("基准测试"); width != 4*fontSize {
		t.Errorf("four wide letters measure %v", width)
	}
}

func TestAFileCutsNoCaveat(t *testing.T) {
	c := Chart{Title: "a", Caveat: strings.Repeat("doubt ", 100) + "\nworse"}
	if svg := c.fileAsSVG().out.String(); strings.Count(svg, "doubt") != 100 || !strings.Contains(svg, ">worse<") {
		t.Errorf("the file is %s", svg)
	}
}

func TestEveryShadeIsAColourOfItsOwn(t *testing.T) {
	t.Parallel()
	seen := map[uint32]bool{}
	for series := range SeriesCount {
		for n := range ShadeCount {
			seen[palette[Series(series).Shade(n)].light] = true
		}
	}
	if len(seen) != SeriesCount*ShadeCount {
		t.Errorf("there are %d colours", len(seen))
	}
	if paler := palette[Series(0).Shade(2)].light; paler != 0x7fb8d8 {
		t.Errorf("halfway from 0072b2 to white is %06x", paler)
	}
}
