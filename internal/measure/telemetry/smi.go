package telemetry

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// An smi is a source that reads nvidia-smi in a loop. It only ever queries.
type smi struct {
	uuids   []string // none reads every GPU
	dialect int      // the first of smiDialects that the driver has not refused
}

// A dialect has the fields whose names depend on the driver. One unknown name fails the whole query.
type dialect struct {
	power, reasons string
	averagesPower  bool
}

var smiDialects = []dialect{
	{power: "power.draw.instant", reasons: "clocks_event_reasons.active"},
	{power: "power.draw.instant", reasons: "clocks_throttle_reasons.active"},
	{power: "power.draw", reasons: "clocks_throttle_reasons.active", averagesPower: true},
}

func (*smi) String() string { return "nvidia-smi" }

func (s *smi) watch(ctx context.Context, _ <-chan struct{}, tell func(report)) {
	for {
		answered, err := s.loop(ctx, smiDialects[s.dialect], tell)
		switch {
		case ctx.Err() != nil:
			return
		case answered || s.dialect == len(smiDialects)-1:
			tell(report{err: fmt.Errorf("nvidia-smi: %w", err)})
			return
		}
		s.dialect++
	}
}

// loop runs the program until it ends or ctx does, and has reaped it when it returns.
func (s *smi) loop(ctx context.Context, d dialect, tell func(report)) (answered bool, err error) {
	args := []string{
		"--query-gpu=index,uuid," + d.power + ",power.draw,clocks.current.sm,temperature.gpu,utilization.gpu," +
			d.reasons + ",memory.used,timestamp",
		"--format=csv,noheader,nounits", "-lms", strconv.FormatInt(interval.Milliseconds(), 10),
	}
	if len(s.uuids) > 0 {
		args = append(args, "-i", strings.Join(s.uuids, ","))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	command := exec.CommandContext(ctx, "nvidia-smi", args...)
	defer tie(command)()
	out, err := command.StdoutPipe()
	if err != nil {
		return false, err
	}
	if err := command.Start(); err != nil {
		return false, err
	}
	context.AfterFunc(ctx, func() { out.Close() }) // a wrapper's child may hold the pipe open
	answered, complaint := readLines(out, d, tell)
	cancel()
	_ = command.Wait() // it explains itself on standard output
	return answered, errors.New(cmp.Or(complaint, "it ended"))
}

// readLines passes on each whole line that describes a GPU, and returns the first other one.
func readLines(out io.Reader, d dialect, tell func(report)) (answered bool, complaint string) {
	const longestComplaint = 200
	lines := bufio.NewReader(out)
	var latest time.Time
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil { // a half line may end inside a number
			return answered, complaint
		}
		gpu, stamp, ok := parseLine(string(line), d)
		if !ok {
			complaint = cmp.Or(complaint, strings.TrimSpace(string(line[:min(len(line), longestComplaint)])))
			continue
		}
		answered = true
		if when := measuredAt(stamp, time.Now()); when.After(latest) { // a track's readings are in order
			latest = when
		}
		tell(report{asked: latest, answered: latest, isFresh: true, gpus: []gpuReport{gpu}})
	}
}

// measuredAt goes by a line's own time, since a buffer may have held it. That time has no
// zone, so one that is far off is taken for another zone's. The result is on now's clock.
func measuredAt(stamp string, now time.Time) time.Time {
	const longestHeld = 5 * time.Minute
	printed, err := time.ParseInLocation("2006/01/02 15:04:05", stamp, now.Location())
	if age := now.Sub(printed); err == nil && age > 0 && age < longestHeld {
		return now.Add(-age)
	}
	return now
}

func parseLine(line string, d dialect) (gpu gpuReport, stamp string, ok bool) {
	const (
		index = iota
		uuid
		power
		meanPower
		clock
		celsius
		busy
		reasons
		used
		timestamp
		count
	)
	cells := strings.Split(strings.TrimSpace(line), ", ")
	if len(cells) != count || !strings.HasPrefix(cells[uuid], "GPU-") {
		return gpuReport{}, "", false
	}
	number := func(cell int, most float64) float64 {
		value, err := strconv.ParseFloat(cells[cell], 64)
		if err != nil { // [N/A] or [Not Supported]
			return unknown
		}
		return within(value, most)
	}
	gpu.device = device{
		key: cells[uuid], board: cells[uuid], index: cells[index], uuid: cells[uuid], averagesPower: d.averagesPower,
	}
	gpu.values = noValues
	gpu.watts = number(power, mostWatts)
	if gpu.watts == unknown {
		gpu.watts = number(meanPower, mostWatts)
		gpu.averagesPower = true
	}
	gpu.clockMHz = number(clock, mostMHz)
	gpu.celsius = number(celsius, mostCelsius)
	gpu.busyPct = number(busy, 100)
	gpu.usedMiB = number(used, mostMiB)
	if mask, err := strconv.ParseUint(cells[reasons], 0, 64); err == nil {
		gpu.setReasons(mask)
	}
	return gpu, cells[timestamp], true
}
