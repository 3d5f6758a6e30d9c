package schema

// Energy is what the GPUs in use drew during a point, and what held them back.
type Energy struct {
	GPUPowerW            *float64 `json:"gpu_power_w" unit:"W" doc:"mean power of all GPUs in use, idle draw included"`
	JoulesPerOutputToken *float64 `json:"joules_per_output_token" unit:"J" doc:"their energy / output tokens"`
	ThrottledShare       *float64 `json:"throttled_share" unit:"share" doc:"share of the time in which one of them was throttled, 0 to 1"`
}
