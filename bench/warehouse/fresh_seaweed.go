package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"
)

const (
	addedLatency = 20 * time.Millisecond
	bucketName   = "perfdb"
	dummyKey     = "perfdb-bench"
	identities   = `{"identities": [{"name": "bench", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "` + dummyKey + `", "secretKey": "` + dummyKey + `"}]}]}`
)

// Too long to be kept with its name, so writing it needs the volume server.
var ready = strings.Repeat("ready\n", 1000)

// A seaweed is a SeaweedFS on loopback, and a proxy that delays each request to it.
type seaweed struct {
	process *exec.Cmd
	end     context.CancelFunc
	address *url.URL
	proxy   *httptest.Server
}

// startSeaweed serves what an earlier one left in dir. It sets this process's AWS keys to dummies.
func startSeaweed(program, dir string) (*seaweed, error) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": dummyKey, "AWS_SECRET_ACCESS_KEY": dummyKey, "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "s3.json")
	if err := os.WriteFile(config, []byte(identities), 0o666); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.preStopSeconds=0",
		"-s3", "-s3.config=" + config, "-s3.port.iceberg=0",
	}
	port := 20_000 + 8*rand.IntN(1000) // below those that the system hands out
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", service, port+2*i), fmt.Sprintf("-%s.port.grpc=%d", service, port+2*i+1))
	}
	ctx, end := context.WithCancel(context.Background())
	process := exec.CommandContext(ctx, program, args...)
	process.Dir = dir
	process.Env = []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	process.Stdout = log
	process.Stderr = log
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	process.WaitDelay = 30 * time.Second
	if err := process.Start(); err != nil {
		end()
		return nil, fmt.Errorf("%w; .ci/services install fetches SeaweedFS, and -weed names it", err)
	}
	s := &seaweed{process: process, end: end, address: &url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", port)}}
	s.proxy = httptest.NewServer(delayed(s.address))
	if err := s.await(); err != nil {
		s.stop()
		return nil, fmt.Errorf("SeaweedFS did not start: %w; see %s", err, log.Name())
	}
	return s, nil
}

func delayed(target *url.URL) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 128}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(addedLatency)
		proxy.ServeHTTP(w, r)
	})
}

func (s *seaweed) client() *s3.Client {
	keys := func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: dummyKey, SecretAccessKey: dummyKey}, nil
	}
	return s3.New(s3.Options{
		BaseEndpoint: new(s.address.String()), UsePathStyle: true, Region: "us-east-1",
		Credentials: aws.CredentialsProviderFunc(keys),
	})
}

// await returns once an object can be written.
func (s *seaweed) await() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	client := s.client()
	for {
		time.Sleep(time.Second / 2)
		_, _ = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new(bucketName)}) // it may be there already
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: new(bucketName), Key: new("ready"), Body: strings.NewReader(ready)})
		if err == nil || ctx.Err() != nil {
			return err
		}
	}
}

// upload copies a folder remote, which is much quicker than to push again. It goes on where an earlier one stopped.
func (s *seaweed) upload(folder, prefix string) error {
	client := s.client()
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(8)
	isThere := map[string]bool{}
	pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: new(bucketName), Prefix: new(prefix + "/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, object := range page.Contents {
			isThere[*object.Key] = true
		}
	}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		key := prefix + "/" + name
		if err != nil || entry.IsDir() || isThere[key] {
			return err
		}
		group.Go(func() error {
			content, err := os.ReadFile(filepath.Join(folder, name))
			if err == nil {
				_, err = client.PutObject(ctx, &s3.PutObjectInput{Bucket: new(bucketName), Key: &key, Body: bytes.NewReader(content)})
			}
			return err
		})
		return ctx.Err()
	})
	return cmp.Or(group.Wait(), err)
}

func (s *seaweed) delayedURL(prefix string) string {
	return fmt.Sprintf("s3://%s/%s?endpoint=%s&use_path_style=true&region=us-east-1", bucketName, prefix, s.proxy.URL)
}

func (s *seaweed) stop() {
	s.proxy.Close()
	s.end()
	_ = s.process.Wait() // it ends by a signal
}
