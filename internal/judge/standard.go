package judge

import (
	"slices"

	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// gateAlpha is the chance that an unchanged setup fails any of a baseline's limits.
const gateAlpha = 0.01

// A standard is what the runs of one config are held to.
type standard struct {
	points   []gatedPoint
	lastGood int // the place in the series of the newest run that it learnt from
	// turnBefore is the place of its config's good run before that, or -1.
	turnBefore int

	limits []pointLimits // at all its points; nil until they are asked for

	anchor *Anchor // nil where no good run was probed
}

// A gatedPoint is a point that good runs have measured.
type gatedPoint struct {
	point  point // without rows
	tracks []track
	// optional means that a later run was accepted without it. It is still checked where it is measured.
	optional bool
}

// inherited returns the standard of a config that is new to the series.
func (s *standard) inherited() *standard {
	heir := &standard{points: slices.Clone(s.points), lastGood: s.lastGood, anchor: s.anchor}
	for i := range heir.points {
		tracks := slices.Clone(heir.points[i].tracks)
		for j, t := range tracks {
			if t.handedOn != nil {
				tracks[j] = track{measure: t.measure, level: *t.handedOn}
			}
		}
		heir.points[i].tracks = tracks
	}
	return heir
}

// isStricter goes by the first metric at the first point that both have.
func (s *standard) isStricter(other *standard) bool {
	for _, p := range s.points {
		for _, q := range other.points {
			if p.point.WorkloadID == q.point.WorkloadID && p.tracks[0].measure.Name == q.tracks[0].measure.Name {
				return p.tracks[0].level.Center() > q.tracks[0].level.Center()
			}
		}
	}
	return false
}

// partners returns, for each gated point, its place among a run's points, or -1.
func (s *standard) partners(points []point) []int {
	gated := make([]point, len(s.points))
	for i := range s.points {
		gated[i] = s.points[i].point
	}
	return matchPoints(gated, points)
}

// inForce returns the points at which a run with these points has limits.
func (s *standard) inForce(points []point) []gatedPoint {
	if !slices.ContainsFunc(s.points, func(p gatedPoint) bool { return p.optional }) {
		return s.points
	}
	var gated []gatedPoint
	for i, partner := range s.partners(points) {
		if !s.points[i].optional || partner >= 0 && points[partner].status() == schema.StatusOK {
			gated = append(gated, s.points[i])
		}
	}
	return gated
}

// limitsFor returns the limits of a run with these points. On most nights they are those of the night before.
func (s *standard) limitsFor(points []point, log launchLog) []pointLimits {
	gated := s.inForce(points)
	if len(gated) < len(s.points) {
		return limitsOf(gated, log, 0)
	}
	if s.limits == nil {
		s.limits = limitsOf(gated, log, 0)
	}
	return s.limits
}

// limitsOf shares the chance of a false alarm among the tracks of the points.
func limitsOf(points []gatedPoint, log launchLog, margin float64) []pointLimits {
	tracks := 0
	for _, p := range points {
		tracks += len(p.tracks)
	}
	all := make([]pointLimits, len(points))
	for i, p := range points {
		all[i] = pointLimits{point: p.point, limits: make([]Limit, len(p.tracks))}
		for j := range p.tracks {
			all[i].limits[j] = p.tracks[j].limit(log, gateAlpha/float64(tracks), margin)
			all[i].limits[j].Workload = p.point.Workload
		}
	}
	return all
}

// A lesson is a good run, as a standard learns from it.
type lesson struct {
	place    int
	points   []point
	measures func(schema.Workload) []measure
	log      *launchLog

	accepted  bool
	newConfig bool
}

// learn takes a good run's level, noise and points.
func (s *standard) learn(l lesson) {
	s.lastGood = l.place
	partners := s.partners(l.points)
	for j, p := range l.points {
		if p.status() != schema.StatusOK {
			continue
		}
		if i := slices.Index(partners, j); i >= 0 {
			if s.points[i].learn(p, l) {
				s.limits = nil
			}
			continue
		}
		added := gatedPoint{point: point{Workload: p.Workload}}
		added.learn(p, l)
		s.points = append(s.points, added)
		s.limits = nil
	}
	s.points = slices.DeleteFunc(s.points, func(p gatedPoint) bool { return len(p.tracks) == 0 })
}

// requireOnly makes every point optional that did not work in an accepted run.
func (s *standard) requireOnly(points []point) {
	for i, partner := range s.partners(points) {
		if partner < 0 || points[partner].status() != schema.StatusOK {
			s.points[i].optional = true
		}
	}
}

func (g *gatedPoint) learn(p point, l lesson) (changed bool) {
	g.optional = false
	measures := l.measures(g.point.Workload)
	for i := range measures {
		m := &measures[i]
		launches := l.log.observe(l.place, p, m)
		at := g.trackOf(m.Name)
		switch {
		case at >= 0 && len(launches) > 0:
			changed = g.tracks[at].learn(launches, l) || changed
		case at >= 0: // only an accepted run can lack a metric
			g.tracks = slices.Delete(g.tracks, at, at+1)
			changed = true
		case len(launches) > 0:
			level := stats.NewHeldLevel(m.assumedNoise(), launches)
			level.Least = LeastNoise(m.column)
			g.tracks = append(g.tracks, track{measure: m, level: level})
			changed = true
		}
	}
	return changed
}

func (g *gatedPoint) trackOf(metric string) int {
	for i := range g.tracks {
		if g.tracks[i].measure.Name == metric {
			return i
		}
	}
	return -1
}

func (t *track) learn(launches []stats.Observation, l lesson) (changed bool) {
	t.handedOn = nil
	switch {
	case l.accepted:
		t.level = t.level.MovedTo(launches)
	case l.newConfig && t.level.IsRise(launches):
		inherited := t.level
		inherited.Add(launches)
		t.handedOn = &inherited
		t.level = t.level.MovedTo(launches)
	default:
		return t.level.Add(launches)
	}
	return true
}
