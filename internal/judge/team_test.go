package judge

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"perfdb/schema"
)

// A team makes up the nights of one name, with their accidents, and knows the truth of each run.
type team struct {
	random   *rand.Rand
	cv       float64
	restarts bool
	machines []*machine
	runs     []knownRun
	serial   int
	night    int
}

// A machine is one GPU type, and the truth about what it serves.
type machine struct {
	gpu            string
	commit, config string
	speed          float64
	points         []int

	goodConfig string  // to go back to, while a flag change has it slower
	goodSpeed  float64 // 0 unless it has regressed
	lostPoint  int     // 0 unless one is missing

	promised float64 // the speed that a gate must be holding it to by now
	lasted   int     // ordinary nights since it became faster than that
}

type expectation int

const (
	mayDoEither expectation = iota
	mustFail
	shouldPass
)

type knownRun struct {
	rows    []schema.Result
	expect  expectation
	speed   float64
	machine machine
	arrives int // the night on which it reaches the warehouse
	night   int
}

const teamNights = 30

func newTeam(seed int) *team {
	random := rand.New(rand.NewPCG(uint64(seed), 11))
	t := &team{random: random, cv: 0.01 + 0.01*random.Float64(), restarts: random.IntN(5) > 0}
	t.addMachine("H200", 1000)
	for t.night = range teamNights {
		if len(t.machines) == 1 && t.chance(0.02) {
			t.addMachine("H100", 600)
		}
		for _, m := range t.machines {
			t.play(m)
		}
	}
	if t.chance(0.3) {
		t.importLate()
	}
	return t
}

func (t *team) chance(p float64) bool { return t.random.Float64() < p }

func (t *team) between(low, high float64) float64 { return low + (high-low)*t.random.Float64() }

func (t *team) fresh() string {
	t.serial++
	return strconv.Itoa(1_000_000 + t.serial)
}

func (t *team) addMachine(gpu string, speed float64) {
	t.machines = append(t.machines, &machine{gpu: gpu, commit: t.fresh(), config: t.fresh(), speed: speed, points: []int{16}})
}

func (t *team) play(m *machine) {
	if m.promised == 0 { // the first night, which may stall
		m.promised = m.speed * []float64{1, 1, 1, 1, 1, 1, 1, 0.5}[t.random.IntN(8)]
		t.measure(*m, m.promised, mayDoEither)
		return
	}
	if t.chance(0.04) {
		t.experiment(*m)
	}
	switch accident := t.random.Float64(); {
	case accident < 0.03:
		t.crash(*m)
	case accident < 0.05:
		t.measure(*m, m.speed*t.between(0.4, 0.9), mayDoEither)
	case accident < 0.06 && m.speed == m.promised:
		t.measure(*m, m.speed*t.between(1.1, 1.5), mayDoEither)
	default:
		t.change(m)
		t.ordinaryNight(m)
	}
}

// change is what people did since the night before.
func (t *team) change(m *machine) {
	m.commit = t.fresh()
	settled := m.goodSpeed == 0 && m.speed == m.promised
	switch event := t.random.Float64(); {
	case event < 0.04: // a flag or a variable that makes no difference
		m.config, m.goodConfig = t.fresh(), ""
	case event < 0.07 && settled: // a slow commit
		m.goodSpeed, m.goodConfig = m.speed, ""
		m.speed *= 2.0 / 3
	case event < 0.10 && settled: // a slow flag
		m.goodSpeed, m.goodConfig = m.speed, m.config
		m.speed, m.config = m.speed*2/3, t.fresh()
	case event < 0.12 && settled:
		m.speed *= t.between(1.15, 1.6)
		if t.chance(0.5) {
			m.config = t.fresh()
		}
	case event < 0.14 && len(m.points) < 3 && settled && m.lostPoint == 0:
		m.points = append(slices.Clone(m.points), 2*slices.Max(m.points))
		m.lasted = -1
	case event < 0.17 && len(m.points) > 1 && m.lostPoint == 0 && t.firstPointIsKnown(m):
		m.lostPoint, m.points = m.points[0], m.points[1:]
	case event > 0.85 && m.goodSpeed > 0:
		m.speed, m.goodSpeed = m.goodSpeed, 0
		if m.goodConfig != "" {
			m.config = m.goodConfig
		}
	case event > 0.85 && m.lostPoint > 0:
		m.points, m.lostPoint = append([]int{m.lostPoint}, m.points...), 0
	}
}

// firstPointIsKnown is true of the point that a machine has had from its first night.
func (t *team) firstPointIsKnown(m *machine) bool { return m.points[0] == 16 }

func (t *team) ordinaryNight(m *machine) {
	bad := m.goodSpeed > 0 || m.lostPoint > 0
	switch {
	case bad && t.chance(0.08):
		t.measure(*m, m.speed, shouldPass)
		for i := range t.runs[len(t.runs)-1].rows {
			t.runs[len(t.runs)-1].rows[i].Tags = map[string]string{baselineTag: tagAccept}
		}
		m.promised, m.goodSpeed, m.lostPoint, m.lasted = m.speed, 0, 0, 0
	case bad:
		t.measure(*m, m.speed, mustFail)
	default:
		t.measure(*m, m.speed, shouldPass)
		// One more night than the gate needs, since one of them may be a false alarm.
		if m.lasted++; m.speed == m.promised || m.lasted > 4 {
			m.promised, m.lasted = m.speed, 0
		}
	}
}

func (t *team) experiment(m machine) {
	m.config = t.fresh()
	speed := m.speed * t.between(0.3, 1.4)
	if m.speed > m.promised {
		speed = m.promised * t.between(0.3, 0.6)
	}
	if speed <= m.promised*2/3 {
		t.measure(m, speed, mustFail)
	} else {
		t.measure(m, speed, mayDoEither)
	}
}

func (t *team) crash(m machine) {
	t.measure(m, m.speed, mustFail)
	rows := t.runs[len(t.runs)-1].rows
	neverStarted := t.chance(0.5)
	for i := range rows {
		if !neverStarted {
			rows[i].RunStatus = schema.RunInterrupted
			continue
		}
		rows[i].Setup = schema.Setup{ConfigID: "unknown", GPU: m.gpu}
		rows[i].Status, rows[i].Throughput, rows[i].Latency = schema.StatusFailed, schema.Throughput{}, schema.Latency{}
	}
}

// importLate adds a second measurement of an earlier night, which reaches the warehouse some nights after it.
func (t *team) importLate() {
	twin := t.runs[t.random.IntN(len(t.runs))]
	if twin.expect == mayDoEither || twin.rows[0].Tags != nil {
		return
	}
	t.night = twin.night
	t.measure(twin.machine, twin.speed, mayDoEither)
	late := &t.runs[len(t.runs)-1]
	late.arrives += 1 + t.random.IntN(10)
	for i := range late.rows {
		late.rows[i].StartedAt = twin.rows[0].StartedAt.Add(time.Millisecond)
	}
}

func (t *team) measure(m machine, speed float64, expect expectation) {
	id := t.fresh()
	flags := map[string]string{"max-num-seqs": m.config}
	rows := make([]schema.Result, len(m.points))
	for i, concurrency := range m.points {
		row := &rows[i]
		row.RunID, row.Name, row.StartedAt = id, "nightly", time.Unix(int64(t.serial), 0)
		row.Setup = schema.Setup{ConfigID: m.config, Model: "m", Engine: "vllm", GPU: m.gpu, EngineCommit: m.commit}
		row.Flags = flags
		row.LaunchID, row.Point, row.Status = id, i, schema.StatusOK
		if !t.restarts {
			row.LaunchID = m.config
		}
		row.WorkloadID, row.Concurrency = strconv.Itoa(concurrency), new(concurrency)
		row.OutputTokS = new(speed * math.Exp(t.cv*t.random.NormFloat64()))
		row.TPOTP50 = new(1e4 / speed * math.Exp(t.cv*t.random.NormFloat64()))
	}
	t.runs = append(t.runs, knownRun{rows: rows, expect: expect, speed: speed, machine: m, night: t.night, arrives: t.night})
}

// rowsBy returns the rows that have reached the warehouse by a night, and all that arrive in their own.
func (t *team) rowsBy(night int) []schema.Result {
	var rows []schema.Result
	for _, r := range t.runs {
		if r.arrives <= max(night, r.night) {
			rows = append(rows, r.rows...)
		}
	}
	return rows
}

func (t *team) story(steps map[string]*Step) string {
	text := fmt.Sprintf("noise %.1f%%\n", 100*t.cv)
	for _, r := range t.runs {
		text += fmt.Sprintf("night %2d %s run %s config %s points %v speed %4.0f %v", r.night, r.machine.gpu,
			r.rows[0].RunID, r.rows[0].ConfigID, r.machine.points, r.speed, r.rows[0].Tags)
		if step := steps[r.rows[0].RunID]; step != nil {
			text += fmt.Sprintf(" measured %4.0f %s", orZero(r.rows[0].OutputTokS), step.State)
			for _, limit := range step.Limits() {
				text += fmt.Sprintf(" %g", limit.Value())
			}
		}
		text += "\n"
	}
	return text
}
