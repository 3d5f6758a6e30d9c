package aicr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"perfdb/internal/judge"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// commentPrefix marks the lines that an update writes and a later one replaces.
const commentPrefix = "# perfdb: "

// A Block is a baseline of one point in aicr's terms.
type Block struct {
	Warnings []string

	setup    schema.Setup
	workload schema.Workload
	node     Node
	inputs   []constraint // written only where the overlay has none
	limits   []constraint
	comment  []string
}

var validModel = lazy.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/-]*$`)

// NewBlock converts a baseline of one point. The values are its limits, which
// aicr then loosens by 10%; tight divides that tolerance out. The floor is for the whole node.
func NewBlock(b *judge.Baseline, tight bool, node Node) (*Block, error) {
	block := &Block{setup: b.Setup, workload: b.Limits[0].Workload, node: node}
	block.Warnings = otherMethod(block.workload, b.Sources)
	var centers, gates []string
	provisional := false
	for _, t := range thresholds {
		i := slices.IndexFunc(b.Limits, func(l judge.Limit) bool { return l.Metric == t.metric })
		if i < 0 {
			block.Warnings = append(block.Warnings, fmt.Sprintf("the baseline has no %s, so %s is not set", t.metric, t.name))
			continue
		}
		value := t.written(b.Limits[i].Value(), t.scale(node), tight)
		block.limits = append(block.limits, constraint{t.name, t.operator + " " + strconv.FormatFloat(value, 'f', -1, 64)})
		centers = append(centers, fmt.Sprintf("%s %s %s", t.label, rounded(b.Limits[i].Center), t.unit))
		gates = append(gates, fmt.Sprintf("%s %s %s", t.operator, rounded(value*t.scale(node)*t.tolerance), t.unit))
		provisional = provisional || b.Limits[i].Provisional
	}
	if len(block.limits) == 0 {
		return nil, errors.New("aicr gates output_tok_s and ttft_p99_ms, and the baseline has neither")
	}
	block.pinInputs()
	method := b.Method
	if provisional {
		method += "; provisional"
	}
	block.comment = []string{
		"Measured " + strings.Join(centers, ", ") + ",",
		"on " + hardware(b.Setup) + ", " + block.workload.Label() + ".",
		"From " + b.Ref + " (" + strings.Join(b.Sources, ", ") + "), run ids:",
	}
	block.comment = append(block.comment, idLines(b.RunIDs)...)
	block.comment = append(block.comment, "Limits: "+method+".")
	if node.share() < 1 {
		block.comment = append(block.comment, "The floor is for the whole node; aicr scales it to "+node.String()+".")
	}
	block.comment = append(block.comment, "With aicr's 10% tolerance, the gate is "+strings.Join(gates, " and ")+".")
	return block, nil
}

// written undoes what aicr multiplies by, and rounds outward so that the gate is never narrower than the limit.
func (t threshold) written(limit, scale float64, tight bool) float64 {
	if tight {
		scale *= t.tolerance
	}
	if scale == 1 {
		return limit
	}
	const slack = 1e-6 // 110 / 1.1 is 100, not a hair beside it
	if t.operator == ">=" {
		return math.Floor(100*limit/scale+slack) / 100
	}
	return math.Ceil(100*limit/scale-slack) / 100
}

func rounded(x float64) string {
	return strconv.FormatFloat(math.Round(10*x)/10, 'f', -1, 64)
}

func hardware(s schema.Setup) string {
	text := cmp.Or(s.GPU, "unknown GPU")
	if s.GPUCount != nil {
		text = fmt.Sprintf("%d x %s", *s.GPUCount, text)
	}
	return text + ", " + cmp.Or(s.Model, "unknown model")
}

func idLines(ids []string) []string {
	const perLine, most = 4, 12
	var lines []string
	for part := range slices.Chunk(ids[max(0, len(ids)-most):], perLine) {
		lines = append(lines, "  "+strings.Join(part, " "))
	}
	if len(ids) > most {
		lines = append(lines, fmt.Sprintf("  and %d earlier, from %s on", len(ids)-most, ids[0]))
	}
	return lines
}

// pinInputs states model and load, since aicr's defaults for them have changed before.
func (b *Block) pinInputs() {
	if validModel.MatchString(b.setup.Model) {
		b.inputs = append(b.inputs, constraint{modelName, b.setup.Model})
	}
	if w, gpus := b.workload, b.setup.GPUCount; w.Concurrency != nil && gpus != nil && *gpus > 0 && b.impossibleLoad() == nil {
		b.inputs = append(b.inputs, constraint{concurrencyName, strconv.Itoa(*w.Concurrency / *gpus)})
	}
}

func (b *Block) impossibleLoad() error {
	w, gpus := b.workload, b.setup.GPUCount
	if w.Rate != nil || w.Concurrency != nil && gpus != nil && *gpus > 0 && *w.Concurrency%*gpus != 0 {
		return fmt.Errorf("aicr holds a whole number of requests open per GPU, and the runs have %s on %s GPUs; measure at such a load",
			w.Label(), countText(gpus))
	}
	return nil
}

// unpinned warns of the inputs that neither the overlay nor the block states.
func (b *Block) unpinned(have performance) []string {
	var warnings []string
	for _, name := range []string{modelName, concurrencyName} {
		if have.index(name) < 0 && (performance{Constraints: b.inputs}).index(name) < 0 {
			warnings = append(warnings, fmt.Sprintf("the runs give no usable %s, so aicr will use its default; set it by hand", name))
		}
	}
	return warnings
}

// YAML returns the validation.performance block, and what is doubtful about it alone.
func (b *Block) YAML() (text string, warnings []string) {
	lines := []string{"validation:", "  performance:", "    checks:", "      - " + checkName}
	lines = append(append(lines, b.commentLines(4)...), "    constraints:")
	for _, c := range slices.Concat(b.inputs, b.limits) {
		lines = append(lines, c.lines(6)...)
	}
	for _, err := range []error{b.impossibleLoad(), b.node.Doubt()} {
		if err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return strings.Join(lines, "\n") + "\n", append(warnings, b.unpinned(performance{})...)
}

func (b *Block) commentLines(indent int) []string {
	var lines []string
	for _, line := range b.comment {
		// A line break in a name would end the comment.
		line = strings.Map(func(r rune) rune {
			if !unicode.IsPrint(r) {
				return ' '
			}
			return r
		}, line)
		lines = append(lines, spaces(indent)+commentPrefix+line)
	}
	return lines
}

func (c constraint) lines(indent int) []string {
	value := strconv.Quote(c.Value)
	if c.Name == modelName && strings.Contains(c.Value, "/") {
		value = c.Value // cannot be taken for a number or a boolean
	}
	return []string{spaces(indent) + "- name: " + c.Name, spaces(indent) + "  value: " + value}
}

func spaces(n int) string { return strings.Repeat(" ", n) }
