package runner

import (
	"slices"

	"perfdb/runner/internal/load"
	"perfdb/runner/internal/watch"
	"perfdb/schema"
)

// dropHeldTimings makes NULL what replies that were held back cannot show. Such a
// reply is already in no TPOT and no ITL. Its TTFT counts unless most are held, so
// that leaving out a few late ones cannot make a percentile better.
func dropHeldTimings(row *schema.Result, holds load.Holds, client watch.ClientReport, slo []schema.Rule) {
	bursts := len(slices.DeleteFunc(slices.Clone(holds.Bursts), client.WasPaused))
	held := bursts + holds.LongFirst + holds.NoText
	judged := holds.Streamed - holds.Brief - (len(holds.Bursts) - bursts)
	doubted := held + holds.TooFast
	all := len(holds.Bursts) + holds.Brief + holds.LongFirst + holds.NoText + holds.FewEarly + holds.TooFast
	sign := describeHold(bursts, holds)
	switch {
	case 2*held > judged:
		dropStreamTimings(row)
		warn(row, "no TTFT, TPOT or ITL: %d of %d replies %s", all, holds.Streamed, sign)
	case 2*doubted > judged:
		dropAllButTTFT(row)
		warn(row, "no TPOT or ITL: %d of %d replies %s", all, holds.Streamed, sign)
	case doubted > 1 && 4*doubted > judged:
		warn(row, "TPOT and ITL leave out %d of %d replies, whose TTFT may be late: they %s", all, holds.Streamed, sign)
	case holds.FewEarly > holds.Brief && row.TPOTP50 == nil:
		warn(row, "no TPOT or ITL, and TTFT may be late: the first few tokens of each reply came together, "+
			"as when a parser or a proxy is buffering them; measure again, with longer replies")
	case holds.Streamed > 0 && row.TPOTP50 == nil:
		warn(row, "no TPOT or ITL, and TTFT may be late: each reply came in a burst, "+
			"from buffering or because this machine was busy; measure again, with longer replies")
	default:
		return
	}
	if slices.ContainsFunc(slo, needsStream) {
		row.GoodputPerS = nil
	}
}

func dropStreamTimings(row *schema.Result) {
	row.DropStreamTimings()
	if row.Phase == schema.PhaseDecode { // a window counts tokens as they arrive
		row.OutputTokS = nil
		row.AvgActive = nil
	}
}

// dropAllButTTFT is for replies that may be honest. If they are not, TTFT errs on the slow side.
func dropAllButTTFT(row *schema.Result) {
	measured := row.Latency
	dropStreamTimings(row)
	row.TTFTMean = measured.TTFTMean
	row.TTFTP50 = measured.TTFTP50
	row.TTFTP90 = measured.TTFTP90
	row.TTFTP95 = measured.TTFTP95
	row.TTFTP99 = measured.TTFTP99
}

func needsStream(rule schema.Rule) bool {
	metric, _ := schema.MetricNamed(rule.Metric.Name) // a caller's Rule may hold only the name
	return slices.Contains([]string{schema.FamilyTTFT, schema.FamilyTPOT, schema.FamilyUserSpeed}, metric.Family)
}

// describeHold names the commonest sign, and the way out.
func describeHold(bursts int, holds load.Holds) string {
	switch max(bursts, holds.LongFirst, holds.NoText, holds.TooFast) {
	case bursts:
		return "came in bursts, as behind a buffering proxy; " +
			"turn its buffering off (in nginx, proxy_buffering off), or give the server's own --url"
	case holds.TooFast:
		return "took under 0.5 ms a token after a long wait, so either the server is that fast, " +
			"or buffering kept them whole and TTFT is late; longer replies raise TTFT only under buffering"
	case holds.LongFirst:
		return "had many tokens in their first chunk, as when a parser or a proxy is buffering them; " + withoutParsers
	}
	return "had a count of tokens and no text, as when a parser or a proxy is buffering it; " + withoutParsers
}

const withoutParsers = "--api completions passes no parser"
