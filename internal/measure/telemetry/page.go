package telemetry

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"perfdb/internal/measure/endpoint"
)

// A field stores one series of an exporter.
type field func(v *values, number float64)

func setWatts(v *values, number float64)   { v.watts = max(v.watts, within(number, mostWatts)) }
func setClock(v *values, number float64)   { v.clockMHz = max(v.clockMHz, within(number, mostMHz)) }
func setCelsius(v *values, number float64) { v.celsius = max(v.celsius, within(number, mostCelsius)) }
func setBusy(v *values, number float64)    { v.busyPct = max(v.busyPct, within(number, 100)) }
func setUsed(v *values, number float64)    { v.usedMiB = within(number, mostMiB) }

func setJoules(perJoule float64) field {
	return func(v *values, number float64) {
		if within(number, mostCount) != unknown {
			v.joules = number / perJoule
		}
	}
}

func setReasons(v *values, number float64) {
	if within(number, 1<<32) != unknown {
		v.setReasons(uint64(number))
	}
}

// Each of AMD's limits has a count, and they overlap. The sum rises with any of them.
func addThrottledTicks(v *values, number float64) {
	if within(number, mostCount) != unknown {
		v.throttledTicks = max(v.throttledTicks, 0) + number
	}
}

const amdClock = "gpu_clock"

// AMD's gpu_ubb_power is the whole node's, repeated on each GPU, so it is not here.
var fields = map[string]field{
	"DCGM_FI_DEV_POWER_USAGE":              setWatts,
	"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION": setJoules(1e3),
	"DCGM_FI_DEV_SM_CLOCK":                 setClock,
	"DCGM_FI_DEV_GPU_TEMP":                 setCelsius,
	"DCGM_FI_DEV_GPU_UTIL":                 setBusy,
	"DCGM_FI_DEV_FB_USED":                  setUsed,
	"DCGM_FI_PROF_GR_ENGINE_ACTIVE":        func(v *values, share float64) { setBusy(v, 100*share) },
	"DCGM_FI_DEV_CLOCKS_EVENT_REASONS":     setReasons,
	"DCGM_FI_DEV_CLOCK_THROTTLE_REASONS":   setReasons,

	"gpu_power_usage":           setWatts,
	"gpu_package_power":         setWatts,
	"gpu_average_package_power": setWatts,
	"gpu_energy_consumed":       setJoules(1e6),
	amdClock:                    setClock,
	"gpu_junction_temperature":  setCelsius,
	"gpu_edge_temperature":      setCelsius,
	"gpu_gfx_activity":          setBusy,
	"gpu_used_vram":             setUsed,

	"gpu_violation_current_accumulated_counter": func(v *values, n float64) { v.ticks = within(n, mostCount) },
	"gpu_violation_ppt_residency_accumulated":   func(v *values, n float64) { v.cappedTicks = within(n, mostCount) },

	"gpu_violation_processor_hot_residency_accumulated":  addThrottledTicks,
	"gpu_violation_socket_thermal_residency_accumulated": addThrottledTicks,
	"gpu_violation_vr_thermal_residency_accumulated":     addThrottledTicks,
	"gpu_violation_hbm_thermal_residency_accumulated":    addThrottledTicks,
}

// fieldName drops the prefix that AMD's exporter may be given, as amd_.
func fieldName(series string) string {
	if at := strings.Index(series, "gpu_"); at > 0 {
		if _, known := fields[series[at:]]; !known { // the prefix itself may hold it
			at = strings.LastIndex(series, "gpu_")
		}
		return series[at:]
	}
	return series
}

const (
	mostDevices  = 1024
	longestLabel = 253 // a host's or a pod's name
)

// readPage returns the devices on the page of a DCGM or AMD exporter. The exporter's
// address tells apart those that have no id of their own.
func readPage(page []byte, address string) ([]gpuReport, error) {
	metrics, err := endpoint.ParseMetrics(wantedLines(page))
	if err != nil {
		return nil, errors.New("the page is not Prometheus text")
	}
	byKey := map[string]*gpuReport{}
	for series, all := range metrics {
		name := fieldName(series)
		isStored := map[string]bool{} // a GPU that pods share has a series for each
		for _, one := range all {
			labels := cleanLabels(one.Labels)
			d := deviceOf(labels, address)
			if d.index == "" || name == amdClock && !strings.HasSuffix(strings.ToLower(labels["clock_type"]), "system") {
				continue
			}
			if byKey[d.key] == nil {
				// dcgm-exporter 3 shows on one timer what DCGM measured on another. Only
				// releases after it spell this label in lower case.
				d.mayBeLate = !d.isAMD && one.Labels["hostname"] == ""
				byKey[d.key] = &gpuReport{d, noValues}
			}
			gpu := byKey[d.key]
			user := pod{cmp.Or(labels["namespace"], labels["pod_namespace"]), cmp.Or(labels["pod"], labels["pod_name"])}
			if user.name != "" && !slices.Contains(gpu.pods, user) {
				gpu.pods = append(gpu.pods, user)
			}
			if !isStored[d.key] || name == amdClock {
				fields[name](&gpu.values, one.Value)
			}
			isStored[d.key] = true
		}
	}
	switch {
	case len(byKey) == 0:
		return nil, errors.New("the page has no GPU of a DCGM or AMD exporter")
	case len(byKey) > mostDevices:
		return nil, errors.New("the page is over the limit of 1,024 GPUs")
	}
	var gpus []gpuReport
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		gpus = append(gpus, *byKey[key])
	}
	return gpus, nil
}

// wantedLines keeps the whole lines of known fields that end in a number. The page is parsed
// on the cores that time the streams, and the parser refuses all of it for one N/A.
func wantedLines(page []byte) (kept []byte) {
	for line := range bytes.Lines(page) {
		open, closing := bytes.IndexByte(line, '{'), bytes.LastIndexByte(line, '}')
		if open < 0 || closing < open || line[len(line)-1] != '\n' || line[0] == '#' ||
			fields[fieldName(string(line[:open]))] == nil {
			continue
		}
		number, _, _ := strings.Cut(strings.TrimSpace(string(line[closing+1:])), " ")
		if _, err := strconv.ParseFloat(number, 64); err == nil {
			kept = append(kept, line...)
		}
	}
	return kept
}

// cleanLabels puts the names in lower case, since releases differ, and makes the values fit for a message.
func cleanLabels(labels map[string]string) map[string]string {
	clean := make(map[string]string, len(labels))
	for name, value := range labels {
		if len(value) <= longestLabel && !strings.ContainsFunc(value, unicode.IsControl) {
			clean[strings.ToLower(name)] = value
		}
	}
	return clean
}

func deviceOf(labels map[string]string, address string) device {
	d := device{host: labels["hostname"], averagesPower: true}
	if labels["gpu"] != "" {
		d.index, d.uuid = labels["gpu"], labels["uuid"]
		d.board = cmp.Or(d.uuid, address+" "+d.host+" "+d.index)
		d.key = d.board + " " + labels["gpu_i_id"]
		d.isPart = labels["gpu_i_id"] != ""
		return d
	}
	d.index, d.uuid, d.isAMD = labels["gpu_id"], labels["gpu_uuid"], true
	card := d.host + " " + cmp.Or(labels["serial_number"], address)
	d.key = card + " " + d.index
	d.board = d.key
	partition, _ := strconv.Atoi(labels["gpu_partition_id"]) // NA is none
	d.isPart = partition > 0
	isDivided := slices.Contains([]string{"dpx", "tpx", "qpx", "cpx"}, strings.ToLower(labels["gpu_compute_partition_type"]))
	if d.isPart || isDivided || strings.Contains(labels["card_model"], "MI250") { // that card has two dies
		d.board = card
	}
	return d
}
