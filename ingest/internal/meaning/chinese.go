package meaning

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/text/spelling"
)

// fromChinese translates the usual words of headings, the longest first.
var fromChinese = func() *strings.Replacer {
	english := spelling.Index(map[string]string{
		"concurrency":  "并发 并发数 并发量 并发度 并发请求数 并发用户数 最大并发数",
		"request rate": "请求速率", "requests": "请求数 总请求数", "model": "模型",
		"input length": "输入长度", "output length": "输出长度", "input": "输入", "output": "输出 生成",
		"prefill": "预填充", "decode": "解码", "throughput": "吞吐 吞吐量 吞吐率", "speed": "速度",
		"request throughput": "请求吞吐 请求吞吐量", "per user": "单请求 单用户 每用户 单路", "total": "总",
		"TTFT":    "首token 首Token 首字 首包",
		"TPOT":    "每token 每Token 单token 单Token",
		"latency": "延迟 时延 延时", "e2e": "端到端", "time": "时间", "mean": "平均", "median": "中位数",
	})
	var pairs []string
	longer := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, word := range slices.SortedFunc(maps.Keys(english), longer) {
		pairs = append(pairs, word, " "+english[word]+" ")
	}
	return strings.NewReplacer(pairs...)
}()
