package fidelity

const (
	// A shift is a divergence so many times the upper bound of the noise, and above leastShift.
	noiseMargin = 3
	leastShift  = 1e-4

	brokenKL        = lossRise
	brokenAgreement = 0.5
	// leastPlaces are needed for any verdict. Replies that part early have few.
	leastPlaces = 24
)

// judge holds every launch of the candidate against every one of the reference. It
// returns nil where they have too little in common.
func (s section) judge(reference, candidate []launch, noise floor) *Part {
	differences := sample{}
	for _, a := range reference {
		for _, b := range candidate {
			s.between(a, b, differences)
		}
	}
	total := differences.total()
	tokens := total.places / (len(reference) * len(candidate))
	if tokens < leastPlaces {
		return nil
	}
	kl, agreement := differences.intervals()
	part := &Part{Verdict: Same, Distance: Distance{
		Top1Agreement: new(total.agreement()), Top1Low: &agreement.low, Top1High: &agreement.high,
		KL: new(total.meanKL()), KLLow: &kl.low, KLHigh: &kl.high, NoiseKL: &noise.kl, Tokens: tokens,
	}}
	switch {
	case total.meanKL() >= brokenKL, agreement.high < brokenAgreement:
		part.Verdict = Broken
	case total.meanKL() > max(noiseMargin*noise.high, leastShift):
		part.Verdict = Shifted
	}
	return part
}
