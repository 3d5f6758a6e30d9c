// Package gpu gives a GPU one name, however nvidia-smi, a node label or a person spelt it.
// Whatever it does not know to be redundant stays in the name, so that cards which differ stay apart.
package gpu

import (
	"slices"
	"strings"
	"sync"

	"perfdb/internal/text/lazy"
)

var (
	separators = lazy.MustCompile(`[\s_,()®™-]+`)
	chip       = lazy.MustCompile(`^(G?[ABH]\d{1,4}[A-Z]?|[LTVP]\d{1,3}[A-Z]?|MI\d{2,3}[A-Z]?|[RG]TX)$`)
	geForce    = lazy.MustCompile(`^[2-5]0[5-9]0$`)
	memory     = lazy.MustCompile(`^\d+GB$`)
	// Words that say nothing about a known chip. A card without a form is taken for the SXM or OAM module.
	filler = lazy.MustCompile(`^(NVIDIA|AMD|TESLA|GEFORCE|INSTINCT|GPUS?|TENSOR|CORE|HGX|BLACKWELL|` +
		`GENERATION|EDITION|SXM\d?|OAM|HBM\d?E?|GDDR\dX?)$`)
	// Spellings of the same words, in upper case.
	respellings = []struct {
		pattern *lazy.Regexp
		as      string
	}{
		{lazy.MustCompile(`\b(NVIDIA|TESLA|RTX|GTX)(PRO|[A-Z]{0,2}\d)`), "$1 $2"},
		{lazy.MustCompile(`(\d)(SXM|PCI|NVL|TI\b)`), "$1 $2"},
		{lazy.MustCompile(`\b(PRO)(\d)`), "$1 $2"},
		{lazy.MustCompile(`\b(MI) (\d)`), "$1$2"},
		{lazy.MustCompile(`\bPCI ?E\b`), "PCIE"},
		{lazy.MustCompile(`(^| )(\d+) ?G(?:I?B)?( |$)`), "$1${2}GB$3"},
	}
	wordsAsWritten = map[string]string{
		"PCIE": "PCIe", "ADA": "Ada", "TI": "Ti", "SERVER": "Server", "WORKSTATION": "Workstation",
		"LAPTOP": "Laptop", "QUADRO": "Quadro",
	}
)

// implied lists what a card's name need not say, because the card comes in no other way.
var implied = map[string]string{
	"H100": "80GB", "H100 PCIe": "80GB", "H100 NVL": "94GB PCIe", "H800": "80GB", "H800 PCIe": "80GB",
	"H200": "141GB", "H200 NVL": "141GB PCIe", "H20": "96GB", "B200": "180GB 192GB", "B300": "288GB",
	"L4": "24GB PCIe", "L20": "48GB PCIe", "L40": "48GB PCIe", "L40S": "48GB PCIe", "T4": "16GB PCIe",
	"A10": "24GB PCIe", "A10G": "24GB PCIe", "A30": "24GB PCIe", "A40": "48GB PCIe",
	"MI300X": "192GB", "MI325X": "256GB", "MI350X": "288GB", "MI355X": "288GB",
	"RTX 3090": "24GB PCIe", "RTX 4090": "24GB PCIe", "RTX 5090": "32GB PCIe",
	"RTX A6000": "48GB PCIe", "RTX 6000 Ada": "48GB PCIe", "RTX PRO 6000": "96GB PCIe",
	"RTX PRO 6000 Server": "96GB PCIe", "RTX PRO 6000 Workstation": "96GB PCIe",
}

// A warehouse has few spellings, and asks for them once a row.
var names sync.Map

// Name returns a GPU's usual name: "H100" for "NVIDIA H100 80GB HBM3" and "h100-sxm".
// The name of a chip that it does not know loses only a leading NVIDIA.
func Name(spelling string) string {
	if name, known := names.Load(spelling); known {
		return name.(string)
	}
	parts := strings.Split(spelling, " + ") // a setup on several kinds
	for i, part := range parts {
		parts[i] = nameOfOne(part)
	}
	name := strings.Join(parts, " + ")
	names.Store(spelling, name)
	return name
}

var squeeze = strings.NewReplacer(" ", "", "-", "", "_", "")

// Key is equal for two spellings of one GPU.
func Key(spelling string) string {
	return strings.TrimPrefix(squeeze.Replace(strings.ToLower(Name(spelling))), "nvidia")
}

// Same reports whether two spellings name one GPU.
func Same(a, b string) bool { return a == b || Key(a) == Key(b) }

func nameOfOne(spelling string) string {
	text := separators.ReplaceAllString(strings.ToUpper(spelling), " ")
	for _, respelling := range respellings {
		text = respelling.pattern.ReplaceAllString(text, respelling.as)
	}
	card, slice, isSlice := strings.Cut(text, " MIG ")
	words := slices.DeleteFunc(strings.Fields(card), filler.MatchString)
	if len(words) > 0 && geForce.MatchString(words[0]) {
		words = slices.Insert(words, 0, "RTX")
	}
	if len(words) == 0 || !chip.MatchString(words[0]) {
		return strings.TrimPrefix(strings.Join(strings.Fields(spelling), " "), "NVIDIA ")
	}
	name := cardName(words)
	if isSlice {
		name += " MIG " + strings.ToLower(strings.TrimSpace(slice))
	}
	return name
}

// cardName puts the form and then the memory last, and leaves out either where the rest implies it.
func cardName(words []string) string {
	var model, form, size []string
	for _, word := range words {
		if written, ok := wordsAsWritten[word]; ok {
			word = written
		}
		switch {
		case word == "PCIe":
			form = append(form, word)
		case memory.MatchString(word):
			size = append(size, word)
		default:
			model = append(model, word)
		}
	}
	name := strings.Join(model, " ")
	for _, word := range slices.Concat(form, size) {
		if !slices.Contains(strings.Fields(implied[name]), word) {
			name += " " + word
		}
	}
	return name
}
