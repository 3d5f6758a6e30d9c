package runner

import "fmt"

// spareFiles are left for the warehouse, /metrics and the runtime.
const spareFiles = 64

func (t *target) checkOpenFiles(points []Point) error {
	limit := openFileLimit()
	t.maxOpen = max(min(limit-spareFiles, MaxConcurrency), 1)
	for _, point := range points {
		if point.Concurrency > t.maxOpen {
			return fmt.Errorf("--concurrency %d needs %d open files, but the limit is %d; "+
				"raise it with `ulimit -n %[2]d`", point.Concurrency, point.Concurrency+spareFiles, limit)
		}
	}
	return nil
}

// fitLengths refuses the lengths that the user spelt out and the model cannot
// take. The generator trims the far tail of a distribution.
func (t *target) fitLengths(p Point, n *notes) error {
	if t.contextLimit == 0 || p.readsFile() {
		return nil
	}
	input, output := p.input().Promised(), p.output().Promised()
	if input+output > t.contextLimit {
		return fmt.Errorf("%d input + %d output tokens are past the context limit of %s, which is %d; "+
			"lower --input-tokens or --output-tokens, or raise the server's --max-model-len",
			input, output, t.model, t.contextLimit)
	}
	if p.input().Longest()+p.output().Longest() > t.contextLimit {
		n.add("drawn lengths are cut to the context limit of %d tokens", t.contextLimit)
	}
	return nil
}
