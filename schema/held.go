package schema

// DropStreamTimings makes NULL the metrics that need tokens to arrive as they
// are made. What holds for a reply that was held back stays: its end-to-end time,
// and the throughput over whole requests.
func (r *Result) DropStreamTimings() {
	r.Latency = Latency{E2EMean: r.E2EMean, E2EP50: r.E2EP50, E2EP90: r.E2EP90, E2EP95: r.E2EP95, E2EP99: r.E2EP99}
	r.UserTokS = nil
	r.SteadyOutputTokS = nil
}
