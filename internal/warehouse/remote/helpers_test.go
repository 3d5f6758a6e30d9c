package remote

import (
	"context"
	"crypto/rand"
	"io"
	mathrand "math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/go-cmp/cmp"

	_ "perfdb/internal/heap" // collects garbage as the program does
	"perfdb/internal/test/testbed"
	"perfdb/internal/warehouse/store"
	"perfdb/internal/warehouse/verify"
	"perfdb/schema"
)

// No test may find the user's own credentials, or ask a metadata service for any.
func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // these tests make much garbage and keep little
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "perfdb-test", "AWS_SECRET_ACCESS_KEY": "perfdb-test", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, address string) *Bucket {
	t.Helper()
	bucket, err := Open(t.Context(), must(Parse(address)), true)
	check(t, err)
	bucket.pause = time.Millisecond
	if client := (*s3.Client)(nil); bucket.objects.As(&client) { // its own retries wait for seconds
		*client = *s3.New(client.Options(), func(o *s3.Options) {
			o.Retryer, o.Logger = retry.AddWithMaxBackoffDelay(o.Retryer, time.Millisecond), nil
		})
	}
	t.Cleanup(func() { _ = bucket.Close() })
	return bucket
}

// onEachKind runs a test on a folder, on the S3 mock and, with PERFDB_S3, on a real S3.
func onEachKind(t *testing.T, test func(t *testing.T, fresh func() *Bucket)) {
	t.Parallel()
	t.Run("folder", func(t *testing.T) {
		test(t, func() *Bucket { return open(t, filepath.Join(t.TempDir(), `it's a [*] 100%`)) })
	})
	t.Run("mock", func(t *testing.T) { test(t, func() *Bucket { return newMockS3(t).open(t) }) })
	t.Run("s3", func(t *testing.T) {
		if os.Getenv("PERFDB_S3") == "" {
			t.Skip("PERFDB_S3 is not set; see .ci/services")
		}
		test(t, func() *Bucket {
			return open(t, must(url.Parse(os.Getenv("PERFDB_S3"))).JoinPath(rand.Text()).String())
		})
	})
}

func idOf(n int) string { return testbed.Run(n).Results[0].RunID }

// measured returns a run whose summary follows from its request rows.
func measured(n int) schema.Bundle {
	run := testbed.Probed(testbed.Run(n), 2)
	run.Results = run.Results[:1]
	run.Requests = testbed.Requests(mathrand.New(mathrand.NewPCG(uint64(n), 1)), 20, 10)
	run.Samples = []schema.Sample{{Running: new(n)}}
	var summary schema.Summary
	for i := range run.Requests {
		summary.Add(&run.Requests[i], nil)
	}
	summary.Fill(&run.Results[0], 3)
	return run
}

// machine returns a warehouse with the runs numbered from, up to but not including to.
func machine(t testing.TB, from, to int) *store.Warehouse {
	warehouse := must(store.Open(t.TempDir()))
	var runs []schema.Bundle
	for n := from; n < to; n++ {
		runs = append(runs, measured(n))
	}
	keep(t, warehouse, runs...)
	return warehouse
}

// keep stores runs in a version with a time, as measured ones have and imports have not.
func keep(t testing.TB, warehouse *store.Warehouse, runs ...schema.Bundle) {
	must(warehouse.Put(runs...))
	for _, run := range runs {
		check(t, warehouse.Edit([]string{run.Results[0].RunID}, func(*schema.Result) error { return nil }))
	}
}

func rename(t testing.TB, warehouse *store.Warehouse, n int, name string) {
	t.Helper()
	check(t, warehouse.Edit([]string{idOf(n)}, func(row *schema.Result) error {
		row.Name = name
		return nil
	}))
}

func pushed(t testing.TB, bucket *Bucket, from *store.Warehouse) Report {
	t.Helper()
	report, err := bucket.Push(t.Context(), from, PushOptions{})
	if err != nil || len(report.Damaged) > 0 {
		t.Fatalf("push: %v %v", err, report.Damaged)
	}
	return report
}

func pulled(t testing.TB, bucket *Bucket, into *store.Warehouse) Report {
	t.Helper()
	report, err := bucket.Pull(t.Context(), into, PullOptions{})
	if err != nil || len(report.Damaged) > 0 {
		t.Fatalf("pull: %v %v", err, report.Damaged)
	}
	return report
}

// filesOf returns the checksum of each file in a warehouse's tables.
func filesOf(t testing.TB, warehouse *store.Warehouse) map[string]string {
	sums := map[string]string{}
	for _, table := range append([]string{results}, store.DetailTables...) {
		files, problems, err := warehouse.Files(table)
		if err != nil || len(problems) > 0 {
			t.Fatal(err, problems)
		}
		for _, file := range files {
			content := must(os.Open(file.Path))
			sums[runKey(table, file.RunID)] = must(store.Checksum(content))
			check(t, content.Close())
		}
	}
	return sums
}

// objectsOf returns the same of a bucket's table folders, which is what SQL engines see.
func objectsOf(t testing.TB, bucket *Bucket) map[string]string {
	sums := map[string]string{}
	for _, table := range append([]string{results}, store.DetailTables...) {
		for name := range must(bucket.list(t.Context(), table)) {
			check(t, bucket.get(t.Context(), table+"/"+name, func(content io.Reader) (err error) {
				sums[table+"/"+name], err = store.Checksum(content)
				return err
			}))
		}
	}
	return sums
}

func wantSame[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func wantSound(t testing.TB, warehouse *store.Warehouse) {
	t.Helper()
	if report := must(verify.Warehouse(t.Context(), warehouse, func(int, int) {})); len(report.Findings) > 0 {
		t.Fatalf("verify: %v", report.Findings)
	}
}

func choosing(runIDs ...string) func(context.Context, store.Remainder) ([]string, error) {
	return func(context.Context, store.Remainder) ([]string, error) { return runIDs, nil }
}
