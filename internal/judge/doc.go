// Package judge turns rows into comparisons, baselines, checks and histories.
//
// It does no I/O, and returns its doubts as values. Its unit of evidence is the
// launch: requests and repeats on one server process are not independent. An imported
// row is a launch of its own, unless its source says otherwise. docs/gating.md gives
// the rules that users see, and docs/statistics.md the methods.
//
// # A comparison
//
// Compare narrows each REF to one setup (side.go, like.go, reference.go), pairs the
// points (pair.go), and learns the noise from other launches (noise.go, pace.go). It
// then gives the verdicts (verdict.go), and tests them again without the launches that
// could hide a loss (recheck.go). A gate refuses a candidate with several setups, since
// it would pass the others unseen.
//
// # A gate
//
// Baselines, checks, statuses and histories all walk a series in order (walk.go), so
// they cannot disagree. Each config has a standard (standard.go), with a level and a noise
// for each metric at each point (stats.HeldLevel), and an anchor for its answers
// (anchor.go). Only a run that passed or was accepted adds to them. The walk covers the
// whole history, so a drop or a lost point from long ago fails until a later run is accepted.
// A run that was interrupted, measured nothing, held no load or has answers that are
// broken by themselves cannot be accepted.
//
// # A sweep within an SLO
//
// A sweep over load becomes one row (within.go), which is paired, limited and followed
// like any other. A gate holds a search to that row. It takes any other metric at the
// load where the search starts, since every night has that one.
package judge
