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
		"--query-gpu=index,uuid," + d.power + ",power.draw,clocks.current.sm,temperature.gpu,utilization.gpu," + d.reasons,
		"--format=csv,noheader,nounits", "-lms", strconv.FormatInt(interval.Milliseconds(), 10),
	}
	if len(s.uuids) > 0 {
		args = append(args, "-i", strings.Join(s.uuids, ","))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	command := exec.CommandContext(ctx, "nvidia-smi", args...)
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
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil { // a half line may end inside a number
			return answered, complaint
		}
		gpu, ok := parseLine(string(line), d)
		if !ok {
			complaint = cmp.Or(complaint, strings.TrimSpace(string(line[:min(len(line), longestComplaint)])))
			continue
		}
		answered = true
		now := time.Now()
		tell(report{asked: now, answered: now, isFresh: true, gpus: []gpuReport{gpu}})
	}
}

func parseLine(line string, d dialect) (gpu gpuReport, ok bool) {
	const index, uuid, power, meanPower, clock, celsius, busy, reasons, count = 0, 1, 2, 3, 4, 5, 6, 7, 8
	cells := strings.Split(strings.TrimSpace(line), ", ")
	if len(cells) != count || !strings.HasPrefix(cells[uuid], "GPU-") {
		return gpuReport{}, false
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
	if mask, err := strconv.ParseUint(cells[reasons], 0, 64); err == nil {
		gpu.setReasons(mask)
	}
	return gpu, true
}
