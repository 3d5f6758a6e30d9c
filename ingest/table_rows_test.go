package ingest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestRowsThatAreNoRepeats(t *testing.T) {
	checkTables(t, map[string]tableCase{
		"a setting without a column": {
			"Backend,Draft,max_num_seqs,Users,Output tok/s\nvllm,off,64,8,500\nvllm,on,64,8,700\nvllm,on,128,8,720\n",
			rows("name=Draft off max_num_seqs 64", "name=Draft on max_num_seqs 64; repeat=0", "name=Draft on max_num_seqs 128"),
			rows(`named the rows after "Draft" and "max_num_seqs"`),
		},
		"a setting after the metrics": {
			"Users,Output tok/s,Policy\n1,50,fifo\n1,55,cache\n8,300,fifo\n8,390,cache\n",
			rows("name=fifo", "name=cache", "name=fifo; point=1", "name=cache; point=1"), nil,
		},
		"trials are repeats": {
			"Trial,Tokens,Users,Output tok/s\n1,4100,8,500\n2,4180,8,510\n", rows("name=input", "name=input; repeat=1"), nil,
		},
		"a secret names nothing": {
			"API key,Output tok/s\nsk-fixture-1,500\nsk-fixture-2,510\n", rows("name=input", "name=input; extra=NULL"), nil,
		},
		"merged cells": {
			"Name,ISL,Users,Output tok/s\nold,256,1,60\n,,8,400\n,4096,1,45\nnew,256,1,70\n",
			rows("name=old", "name=old; input_tokens=256", "name=old; input_tokens=4096", "name=new"),
			rows(`an empty cell under "Name"`),
		},
		"an empty limit": {
			"Users,Request rate,Dataset,Output tok/s\n8,,a,400\n,2,a,300\n", rows("rate=NULL", "concurrency=NULL"), nil,
		},
		"summaries": {
			"Name,Users,Output tok/s\na,1,60\na,8,400\nMax,8,400\nStd dev,4,170\nSpeedup,,6.7\n",
			rows("output_tok_s=60", "output_tok_s=400"), rows(`skipped the rows "Max", "Std dev" and "Speedup"`),
		},
		"a setting called max": {"Name,Output tok/s\nlow,60\nmax,40\n", rows("name=low", "name=max"), nil},
		"titles among the rows": {
			"| Users | Output tok/s |\n|-|-|\n| **INT4** | |\n| 8 | 700<sup>2</sup> |\n| **FP16** | |\n| 8 | 350 |\n",
			rows("name=INT4; output_tok_s=700", "name=FP16; repeat=0"), nil,
		},
		"a column for each variant": {
			"Users,Output tok/s (before),Output tok/s (after),TTFT before (ms),TTFT after (ms),Gain\n8,500,600,90,70,20%\n",
			rows("name=before; output_tok_s=500; ttft_p50_ms=90", "name=after; concurrency=8; output_tok_s=600; ttft_p50_ms=70"), nil,
		},
		"a column for each load": {
			"Name,tok/s @ c=1,tok/s @ c=16\na,50,600\n", rows("name=a; concurrency=1", "name=a; concurrency=16; output_tok_s=600"), nil,
		},
		"two speeds in a cell": {
			"| Setup | Prose / Code TPS |\n|-|-|\n| solo | 35 / 44 |\n", rows("name=solo prose; output_tok_s=35", "name=solo code; output_tok_s=44"), nil,
		},
		"a second header": {
			"Users,Output tok/s,TTFT (ms)\n4,300,50\n\nLong prompts\nUsers,TTFT (s),Output tok/s\n4,2,120\n",
			rows("ttft_p50_ms=50", "name=Long prompts; ttft_p50_ms=2000; output_tok_s=120; repeat=0"), nil,
		},
	})
}

// sections writes a table under each title.
func sections(header string, titlesAndRows ...string) (text string) {
	for i := 0; i < len(titlesAndRows); i += 2 {
		rule := strings.Repeat("|-", strings.Count(header, "|")-1) + "|"
		text += fmt.Sprintf("%s\n\n%s\n%s\n%s\n\n", titlesAndRows[i], header, rule, titlesAndRows[i+1])
	}
	return text
}

func TestRowsOfDifferentTablesAreNeverRepeats(t *testing.T) {
	const named, unnamed = "| Experiment | Output tok/s |", "| Users | Output tok/s |"
	checkTables(t, map[string]tableCase{
		"loads": {
			"# Routing\n" + sections(named, "## Rate = 1", "| a | 200 |\n| b | 210 |", "## Rate = 20", "| a | 900 |\n| b | 1800 |"),
			rows("name=a; rate=1", "name=b; rate=1", "name=a; rate=20; point=1; repeat=0; workload_options=NULL", "name=b; rate=20"),
			rows(`tables at lines 4 and 11: read "Experiment" as name`, "table at line 11: its title gives rate 20"),
		},
		"names": {
			sections(unnamed, "## L4", "| 1 | 30 |", "## L40S", "| 8 | 500 |"), rows("name=L4", "name=L40S"), nil,
		},
		"named rows still pair": {
			sections(named, "## Chat", "| a | 200 |", "## Code", "| a | 300 |"),
			rows("name=a; workload_options.section=Chat", "name=a; workload_options.section=Code; point=1; repeat=0"), nil,
		},
		"nested titles": {
			sections(unnamed, "## L4\n### Short", "| 1 | 30 |", "### Long", "| 1 | 20 |", "## T4\n### Short", "| 1 | 15 |"),
			rows("name=L4 / Short", "name=Long", "name=T4 / Short"), nil,
		},
		"captions":  {sections(unnamed, "Before:", "| 1 | 30 |", "After:", "| 1 | 35 |"), rows("name=Before", "name=After"), nil},
		"no titles": {sections(unnamed, "", "| 1 | 30 |", "", "| 1 | 35 |"), rows("name=table 1", "name=table 2"), nil},
	})
}

func TestTitlesGiveTheLoad(t *testing.T) {
	for title, want := range map[string]string{
		"## Concurrency 32":                        "concurrency=32",
		"**64 concurrent users**":                  "concurrency=64",
		"### c=4, ISL/OSL 8K/1,024":                "concurrency=4; input_tokens=8192; output_tokens=1024",
		"At 2.5 req/s, with 512 in / 128 out:":     "rate=2.5; input_tokens=512; output_tokens=128",
		"## input 1024 output 256":                 "input_tokens=1024; output_tokens=256",
		"## Concurrency 1 to 64":                   "concurrency=NULL",
		"## 1, 8 and 32 users":                     "concurrency=NULL",
		"## c=1 against c=8":                       "concurrency=NULL",
		"## C4 on a c5.large, acceptance rate 0.7": "concurrency=NULL; rate=NULL",
		"## Prompt processing":                     "phase=prefill; input_tok_s=900; output_tok_s=NULL",
		"## Prefill and decode":                    "phase=serve; output_tok_s=900",
	} {
		t.Run(title, func(t *testing.T) {
			wantRows(t, readText(sections("| GPU | tok/s |", title, "| L4 | 900 |"), Options{}), want)
		})
	}
}

func TestEverySkippedTableIsNamed(t *testing.T) {
	file := readText("| Flag | Default |\n|-|-|\n| -a | 1 |\n\nSpeed:\n\n| Users | Output tok/s |\n|-|-|\n| 1 | 40[^1] |\n\n"+
		"To do:\n| Users | Output tok/s |\n|-|-|\n| 2 | soon |\n\nBroken:\n| Users | Output tok/s |\n|-|-|\n| 4 | 90 | 7 |\n\n<table>\n", Options{})
	wantRows(t, file, "output_tok_s=40")
	wantNotes(t, file, "table at line 1: skipped, since no heading names a metric", "table at line 12: skipped, since no cell",
		"table at line 17: skipped, since line 19: the row has 3 cells", "table at line 21: skipped, since a table in HTML")

	file = readText("| Users | Output tok/s |\n|-|-|\n| 1 | 40 |\nthen, after lunch\n| 2 | 70 |\n", Options{})
	wantRows(t, file, "output_tok_s=40")
	wantNotes(t, file, "table at line 5: skipped, since its rows have no header")

	var many []string
	for i := range 30 {
		many = append(many, fmt.Sprint("## Rate ", i+1), "| L4 | 900 |")
	}
	wantNotes(t, readText(sections("| GPU | tok/s |", many...), Options{}), "its title gives rate 30")
}

const article = "# Recipe\nInstall.\nServe.\nMeasure.\n\n## Results, ISL/OSL 200/100\n\n| Metric | Value |\n|-|-|\n" +
	"| Output throughput | **1,500 tokens/s** |\n| Request throughput | 15 req/s |\n| TTFT (p50) | 1.2 s |\n\nClean up.\n"

func TestMetricsDownTheFirstColumn(t *testing.T) {
	checkTables(t, map[string]tableCase{
		"in an article": {article, rows("input_tokens=200; output_tokens=100; output_tok_s=1500; ttft_p50_ms=1200"), nil},
		"two setups": {
			"| Metric | base | tuned | Change |\n|-|-|-|-|\n| Output tok/s | 500 | 550 | +10% |\n| Mean TTFT (ms) | 90 | 81 | -10% |\n",
			rows("name=base; output_tok_s=500; ttft_mean_ms=90", "name=tuned; output_tok_s=550"), rows(`left out "Change"`),
		},
		"as CSV": {
			"Metric,c=1,c=8\nOutput tok/s,50,320\nMean TTFT (ms),90,140\n", rows("concurrency=1", "concurrency=8; ttft_mean_ms=140"), nil,
		},
		"loads across": {
			"| Concurrency | 1 | 8 |\n|-|-|-|\n| Aggregate tok/s | 50 | 320 |\n", rows("concurrency=1", "concurrency=8; output_tok_s=320"), nil,
		},
		"statistics across": {
			"| Statistic | avg | max | p99 |\n|-|-|-|-|\n| Time To First Token (ms) | 70 | 99 | 95 |\n| Inter Token Latency (ms) | 11 | 14 | 13 |\n" +
				"| Output Sequence Length | 128 | 128 | 128 |\n",
			rows("ttft_mean_ms=70; ttft_p99_ms=95; tpot_mean_ms=11; itl_mean_ms=NULL; output_tokens=128"), nil,
		},
	})
	for _, text := range []string{
		"| | old | new |\n|-|-|-|\n| decode, chat | 20 tok/s | 25 tok/s |\n| prefill @10K | 400 tok/s | 450 tok/s |\n",
		"| Percentile | TTFT (ms) |\n|-|-|\n| 50% | 200 |\n| 99% | 750 |\n",
		"## TTFT in ms\n\n| Model | pp512 | pp2048 |\n|-|-|-|\n| a | 200 | 750 |\n",
	} {
		if file := readText(text, Options{}); !errors.Is(file.Err, ErrUnknownFormat) {
			t.Errorf("%q gave %d rows and the error %v", text, len(file.Rows()), file.Err)
		}
	}
}

func TestAFoldersReadmeIsNoResultOfItsOwn(t *testing.T) {
	folder := folderOf(t, "README.md", article, "report.md", article)
	files := ReadPaths([]string{folder}, Options{})
	if !skipped(files[0]) || !strings.Contains(files[0].Err.Error(), "name the file") {
		t.Errorf("the error is %v", files[0].Err)
	}
	wantRows(t, files[1], "output_tok_s=1500")
	wantRows(t, ReadPaths([]string{files[0].Path}, Options{})[0], "output_tok_s=1500")
}

func TestTablesDrawnWithRules(t *testing.T) {
	want := rows("concurrency=1; output_tok_s=55.5; ttft_p99_ms=80", "concurrency=8; output_tok_s=390; ttft_p99_ms=210")
	checkTables(t, map[string]tableCase{
		"grid": {"+---+---+---+\n| Users | Output tok/s | TTFT p99 (ms) |\n+===+===+===+\n| 1 | 55.5 | 80 |\n+---+---+---+\n" +
			"| 8 | 390 | 210 |\n+---+---+---+\n", want, nil},
		"box with a tall header": {"done\n    Sweep\n┏━━━┳━━━┳━━━┓\n┃ ┃ Output ┃ TTFT ┃\n┃ Users ┃ tok/s ┃ p99 (ms) ┃\n┡━━━╇━━━╇━━━┩\n" +
			"│ 1 │ 55.5 │ 80 │\n│ 8 │ 390 │ 210 │\n└───┴───┴───┘\nbye\n", want, nil},
		"no frame": {" Users | Output tok/s | TTFT p99 (ms)\n-------+------+------\n 1 | 55.5 | 80\n 8 | 390 | 210\n(2 rows)\n", want, nil},
		"spaces": {"Users  Output tok/s  TTFT p99 (ms)\n-----  ------------  -------------\n    1          55.5             80\n" +
			"    8           390            210\nall done\n", want, nil},
		"keys": {"+---+---+\n| Key | Value |\n+===+===+\n| Users | 1 |\n+---+---+\n| Output tok/s | 55.5 |\n+---+---+\n" +
			"| TTFT p99 (s) | 0.08 |\n+---+---+\n", want[:1], nil},
	})
}
