package schema

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
)

const idBytes = 8

// NewRunID returns a random id for a run that is about to be measured.
func NewRunID() string {
	return HashID(rand.Text())
}

// ValidRunID reports whether id is 16 lower-case hex digits, and so safe as a
// file name.
func ValidRunID(id string) bool {
	return len(id) == 16 && strings.Trim(id, "0123456789abcdef") == ""
}

// HashID returns 16 hex digits that depend only on the JSON form of parts.
// It panics on a part that JSON cannot hold.
func HashID(parts ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(parts); err != nil {
		panic(fmt.Sprintf("schema.HashID: %v", err))
	}
	return hex.EncodeToString(hash.Sum(nil)[:idBytes])
}

// Derive recomputes the columns that follow from the others. Stored rows carry
// its ids, so it must never give them others.
func (r *Result) Derive() {
	r.Setup.Identify()
	r.Workload.Identify()
	if r.OutputTokS != nil {
		r.OutputTokSPerGPU = nil
		if r.GPUCount != nil && *r.GPUCount > 0 {
			r.OutputTokSPerGPU = new(*r.OutputTokS / float64(*r.GPUCount))
		}
	}
	r.DeriveUserRate()
}

// Identify sets ConfigID, SetupID and BaseModel from the other fields. A ConfigID
// from the first release stays for as long as it still fits them.
func (s *Setup) Identify() {
	s.BaseModel = BaseModel(s.Model)
	mayBeFirst := s.ConfigID != "" && s.Origins["config_id"] != OriginSecondRules
	if !mayBeFirst || s.ConfigID != s.configID(&firstRules) {
		s.ConfigID = s.configID(&secondRules)
	}
	s.SetupID = HashID(s.ConfigID, s.EngineVersion, shortCommit(s.EngineCommit), s.Image, s.Driver)
}

func (s *Setup) configID(rules *speedRules) string {
	// A default that is spelt out is the same choice as one left unsaid.
	return HashID(
		strings.ToLower(s.Engine), s.Model, cmp.Or(s.ModelRevision, "main"),
		strings.ToLower(s.Quantization), cmp.Or(s.KVCacheDtype, "auto"),
		s.GPU, s.GPUCount, orOne(s.TP), orOne(s.DP), orOne(s.PP),
		rules.flagsOf(s), rules.envOf(s))
}

// Identify sets WorkloadID from the other fields.
func (w *Workload) Identify() {
	var rate any
	if w.Rate != nil {
		rate = finiteOrNull(*w.Rate)
	}
	w.WorkloadID = HashID(w.Phase, w.API, w.Dataset, w.InputTokens, w.OutputTokens,
		w.Concurrency, rate, nullIf(len(w.Options) == 0, w.Options))
}

// Shape returns the workload without the load that a sweep varies: the rate of
// an open loop, whose cap on open requests stays, or else the concurrency.
func (w Workload) Shape() Workload {
	switch {
	case w.SLO() != "":
		w = w.withoutSLO()
	case w.Rate != nil:
		w.Rate = nil
	default:
		w.Concurrency = nil
	}
	w.Identify()
	return w
}

func orOne(size *int) int {
	if size == nil {
		return 1
	}
	return *size
}

// shortCommit cuts a commit to git's shortest usual abbreviation, so that two
// spellings of one commit give one setup.
func shortCommit(commit string) string {
	return strings.ToLower(commit[:min(len(commit), 7)])
}

// SameCommit reports whether two known commits agree as far as both go.
func SameCommit(a, b string) bool {
	n := min(len(a), len(b))
	return n > 0 && strings.EqualFold(a[:n], b[:n])
}
