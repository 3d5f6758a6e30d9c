package aicr

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/schema"
)

// A Node is the machine whose GPUs a run used some of. aicr's floor on
// throughput is for all of them, and it scales that to the share in use.
type Node struct {
	used, installed int // 0 is unknown
	gpu             string
}

// NodeOf takes the node's GPUs from aicr's log, unless they are stated.
func NodeOf(rows []schema.Result, stated int) Node {
	node := Node{installed: stated, gpu: rows[0].GPU}
	if rows[0].GPUCount != nil {
		node.used = *rows[0].GPUCount
	}
	for _, row := range rows {
		if node.installed <= 0 {
			node.installed = int(gjson.Get(row.Extra, "node_gpus").Int())
		}
	}
	return node
}

// share is 1 wherever aicr does not scale.
func (n Node) share() float64 {
	if n.used <= 0 || n.installed <= n.used {
		return 1
	}
	return float64(n.used) / float64(n.installed)
}

// Doubt is nil unless the run may have used part of a node whose size is unknown.
func (n Node) Doubt() error {
	usual := 8
	if strings.Contains(words(n.gpu), " gb ") { // Grace Blackwell trays
		usual = 4
	}
	switch {
	case n.installed > 0 && n.used <= 0:
		return fmt.Errorf("the runs' gpu_count is unknown, so the floor cannot be scaled to a node of %d GPUs; state it with perfdb tag",
			n.installed)
	case n.installed > 0 || n.used <= 0 || n.used >= usual:
		return nil
	}
	return fmt.Errorf("aicr's floor on throughput is for a whole node, and the runs used %s of a node of unknown size; "+
		"give --node-gpus, as %d, or %d if that is all it has", countOfGPUs(n.used), usual, n.used)
}

func (n Node) String() string { return fmt.Sprintf("%d of the node's %d GPUs", n.used, n.installed) }

func countOfGPUs(n int) string {
	if n == 1 {
		return "1 GPU"
	}
	return fmt.Sprintf("%d GPUs", n)
}
