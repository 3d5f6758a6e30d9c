package gpu

import "testing"

var spellings = map[string][]string{
	"H200":                {"NVIDIA H200", "h200", "NVIDIA-H200", "nvidia-h200-141gb", "H200 SXM", " H200  SXM5 141 GB", "NvidiaH200"},
	"H200 NVL":            {"NVIDIA H200 NVL", "h200-nvl", "H200NVL"},
	"GH200 480GB":         {"NVIDIA GH200 480GB"},
	"H100":                {"NVIDIA H100 80GB HBM3", "NVIDIA-H100-80GB-HBM3", "nvidia-h100-80gb", "H100-SXM5-80GB", "H100 (SXM)"},
	"H100 PCIe":           {"NVIDIA H100 PCIe", "H100-PCIE-80GB", "h100 80G pci-e"},
	"H100 NVL":            {"NVIDIA H100 NVL", "H100 NVL 94GB"},
	"H100 MIG 1g.10gb":    {"NVIDIA H100 80GB HBM3 MIG 1g.10gb", "NVIDIA-H100-80GB-HBM3-MIG-1g.10gb"},
	"H100 MIG 3g.40gb":    {"NVIDIA H100 80GB HBM3 MIG 3g.40gb"},
	"A100":                {"a100", "nvidia-tesla-a100"},
	"A100 40GB":           {"NVIDIA A100-SXM4-40GB", "A100 40 GB", "a100_40g"},
	"A100 80GB":           {"NVIDIA A100-SXM4-80GB", "nvidia-a100-80gb", "A100 (80 GiB)"},
	"A100 PCIe 40GB":      {"NVIDIA A100-PCIE-40GB"},
	"A100 PCIe 80GB":      {"NVIDIA A100 80GB PCIe"},
	"A10":                 {"NVIDIA A10"},
	"A10G":                {"NVIDIA A10G"},
	"L4":                  {"NVIDIA L4", "nvidia-l4", "L4 24GB"},
	"L40":                 {"NVIDIA L40"},
	"L40S":                {"NVIDIA L40S", "l40s pcie"},
	"T4":                  {"Tesla T4"},
	"H20":                 {"NVIDIA H20"},
	"H20 3E":              {"NVIDIA H20-3e"},
	"B200":                {"NVIDIA B200", "B200-SXM-180GB"},
	"GB200":               {"NVIDIA GB200"},
	"MI300X":              {"AMD Instinct MI300X", "AMD_Instinct_MI300X_OAM", "mi300x", "MI 300X"},
	"RTX 4090":            {"NVIDIA GeForce RTX 4090", "rtx4090", "4090"},
	"RTX 4090 48GB":       {"RTX 4090 48G"},
	"RTX 4090 Laptop":     {"NVIDIA GeForce RTX 4090 Laptop GPU"},
	"RTX A6000":           {"NVIDIA RTX A6000"},
	"RTX 6000 Ada":        {"NVIDIA RTX 6000 Ada Generation"},
	"RTX PRO 6000 Server": {"NVIDIA RTX PRO 6000 Blackwell Server Edition"},
	"RTX PRO 6000":        {"nvidia-rtx-pro-6000", "RTX Pro6000 96GB"},
	"H100 + A100 80GB":    {"NVIDIA H100 80GB HBM3 + NVIDIA A100-SXM4-80GB"},
	"Apple M2 Ultra":      {"Apple  M2 Ultra"},
	"":                    {" "},
}

func TestEachGPUHasOneNameOfItsOwn(t *testing.T) {
	for name, others := range spellings {
		for _, spelling := range append(others, name) {
			if got := Name(spelling); got != name {
				t.Errorf("%q is named %q, want %q", spelling, got, name)
			}
			for other := range spellings {
				if Same(spelling, other) != (other == name) {
					t.Errorf("Same(%q, %q) = %t", spelling, other, other != name)
				}
			}
		}
	}
}

func TestAnUnknownChipIsTheSameInAnyCase(t *testing.T) {
	if !Same("TPU v5e", "tpu-v5e") || Same("TPU v5e", "TPU v5p") {
		t.Error("only case and separators may differ")
	}
}
