package query

import (
	"math/rand/v2"
	"os"
	"regexp"
	"testing"

	"perfdb/internal/test/testbed"
	"perfdb/schema"
)

func TestCookbookQueriesHaveAnswers(t *testing.T) {
	warehouse := filled(t, 4)
	run := testbed.Probed(testbed.Run(10), 5)
	run.Requests = append(testbed.Requests(rand.New(rand.NewPCG(1, 1)), 10, 20), schema.Request{Status: schema.StatusFailed, Error: "HTTP 500"})
	run.Samples = []schema.Sample{{Waiting: new(3), KVUsage: new(0.5)}}
	must(warehouse.Put(run))
	db := open(t, warehouse)
	recipes := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("../docs/sql.md"))), -1)
	if len(recipes) == 0 {
		t.Fatal("the cookbook has no query")
	}
	for _, recipe := range recipes {
		if len(ask(t, db, recipe[1])) == 0 {
			t.Errorf("no rows from:\n%s", recipe[1])
		}
	}
}
