package schema

// Values of Energy.EnergyMethod.
const (
	EnergyFromCounter = "counter"
	EnergyFromPower   = "power"
)

// MetricEnergy names the metric of energy for each token.
const MetricEnergy = "joules_per_output_token"

// Energy is what the GPUs in use drew during a point, and what held them back.
type Energy struct {
	GPUPowerW            *float64 `json:"gpu_power_w" unit:"W" better:"lower" scales:"yes" noise:"0.04" label:"GPU power" doc:"mean power of all GPUs in use, idle draw included"`
	JoulesPerOutputToken *float64 `json:"joules_per_output_token" unit:"J" better:"lower" scales:"no" noise:"0.04" label:"energy a token" doc:"their energy / the output tokens of the same window"`
	EnergyMethod         string   `json:"energy_method" doc:"counter, for the rise of the GPUs' energy counters, or power, for the integral of their power"`
	ThrottledShare       *float64 `json:"throttled_share" unit:"share" doc:"share of the time in which heat or a hardware slowdown held the worst of them back, 0 to 1"`
	PowerCappedShare     *float64 `json:"power_capped_share" unit:"share" doc:"the same for the software power cap, which is usual under load"`
	GPUClockMHz          *float64 `json:"gpu_clock_mhz" unit:"MHz" doc:"mean core clock of the slowest of them"`
	GPUTemperatureMaxC   *float64 `json:"gpu_temperature_max_c" unit:"°C" doc:"highest temperature seen on any of them"`
}

// Speculation says how well speculative decoding went. It is NULL on a server that drafts nothing.
type Speculation struct {
	SpecAcceptLength *float64 `json:"spec_accept_length" unit:"tok" better:"higher" scales:"no" noise:"0.04" label:"acceptance length" doc:"mean tokens that a step of speculative decoding gives: the accepted drafts and the model's own"`
}

// WasThrottled reports whether heat or a hardware slowdown held a GPU back for long enough to matter.
func (e *Energy) WasThrottled() bool { return e.ThrottledShare != nil && *e.ThrottledShare >= 0.01 }
