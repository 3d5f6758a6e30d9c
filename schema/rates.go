package schema

// DeriveUserRate sets UserTokS from the median TPOT, unless the row has its own.
func (r *Result) DeriveUserRate() {
	if r.UserTokS == nil && r.TPOTP50 != nil && *r.TPOTP50 > 0 {
		r.UserTokS = new(1000 / *r.TPOTP50)
	}
}

// DerivePrefillRate sets InputTokS as the prefill phase defines it: the tokens of
// a prompt over the median TTFT.
func (r *Result) DerivePrefillRate() {
	r.InputTokS = nil
	if r.MeanInputTokens != nil && r.TTFTP50 != nil && *r.TTFTP50 > 0 {
		r.InputTokS = new(*r.MeanInputTokens / *r.TTFTP50 * 1000)
	}
}
