package remote

import (
	"crypto/md5"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// A mockS3 is as much of S3 as push and pull use, with a hook for faults.
type mockS3 struct {
	url      string
	requests atomic.Int64

	mu      sync.Mutex
	objects map[string][]byte
	// fault may answer a request in the mock's place, or around serve.
	fault func(w http.ResponseWriter, r *http.Request, key string) (answered bool)
}

func newMockS3(t testing.TB) *mockS3 {
	mock := &mockS3{objects: map[string][]byte{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mock.requests.Add(1)
		mock.mu.Lock()
		fault := mock.fault
		mock.mu.Unlock()
		if key := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/bucket"), "/"); fault == nil || !fault(w, r, key) {
			mock.serve(w, r, key)
		}
	}))
	t.Cleanup(server.Close)
	mock.url = "s3://bucket?region=us-east-1&use_path_style=true&endpoint=" + server.URL
	return mock
}

func (m *mockS3) open(t testing.TB) *Bucket { return open(t, m.url) }

func (m *mockS3) setFault(fault func(http.ResponseWriter, *http.Request, string) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fault = fault
}

func (m *mockS3) edit(change func(objects map[string][]byte)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(m.objects)
}

func (m *mockS3) serve(w http.ResponseWriter, r *http.Request, key string) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	content, exists := m.objects[key]
	switch {
	case key == "":
		m.list(w, r.FormValue("prefix"), r.FormValue("continuation-token"))
	case r.Method == http.MethodPut:
		m.objects[key] = body
	case r.Method == http.MethodDelete:
		delete(m.objects, key)
	case !exists:
		refuse(w, http.StatusNotFound, "NoSuchKey")
	default:
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = w.Write(content)
	}
}

// Pages are short, so that every test has several.
func (m *mockS3) list(w io.Writer, prefix, after string) {
	type entry struct {
		Key, ETag, LastModified string
		Size                    int
	}
	var page struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		Contents              []entry
		NextContinuationToken string `xml:",omitempty"`
	}
	for _, key := range slices.Sorted(maps.Keys(m.objects)) {
		if !strings.HasPrefix(key, prefix) || key <= after {
			continue
		} else if len(page.Contents) == 25 {
			page.NextContinuationToken = page.Contents[24].Key
			break
		}
		page.Contents = append(page.Contents, entry{key, fmt.Sprintf(`"%x"`, md5.Sum(m.objects[key])), "2026-01-01T00:00:00Z", len(m.objects[key])})
	}
	_ = xml.NewEncoder(w).Encode(page)
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused</Message></Error>", code)
}

// dropHalfway does what was asked, and hangs up in the middle of the reply.
func (m *mockS3) dropHalfway(w http.ResponseWriter, r *http.Request, key string) {
	reply := httptest.NewRecorder()
	m.serve(reply, r, key)
	if half := reply.Body.Len() / 2; half > 0 {
		w.Header().Set("Content-Length", strconv.Itoa(reply.Body.Len()))
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes()[:half])
		w.(http.Flusher).Flush()
	}
	panic(http.ErrAbortHandler)
}

func (m *mockS3) clone(t testing.TB) *mockS3 {
	clone := newMockS3(t)
	m.edit(func(objects map[string][]byte) { maps.Copy(clone.objects, objects) })
	return clone
}
