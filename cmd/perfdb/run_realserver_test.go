package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// startVLLM returns the URL of a real vLLM that lives as long as the test.
func (b bench) startVLLM(variables ...string) string {
	b.choosePort()
	command := exec.Command(b.variables["VLLM"], "serve")
	command.Env = append(append(os.Environ(), "PORT="+b.variables["PORT"]), variables...)
	return b.startHealthy(command)
}

const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	scgi_temp_path scgi;
	uwsgi_temp_path uwsgi;
	server {
		listen 127.0.0.1:%s;
		location / { proxy_pass %s; %s }
	}
}`

// startNginx returns the URL of a real nginx in front of a server.
func (b bench) startNginx(server, directives string) string {
	b.choosePort()
	folder := b.TempDir()
	config := filepath.Join(folder, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, b.variables["PORT"], server, directives), 0o600); err != nil {
		b.Fatal(err)
	}
	return b.startHealthy(exec.Command("nginx", "-p", folder, "-c", config, "-e", "stderr"))
}

// startHealthy starts a server, and waits until it answers at $URL.
func (b bench) startHealthy(command *exec.Cmd) string {
	var log strings.Builder
	command.Stdout, command.Stderr = &log, &log
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = command.Wait()
		close(ended)
	}()
	b.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		<-ended
	})
	deadline := time.After(10 * time.Minute)
	for {
		if _, err := fetch(b.Context(), b.variables["URL"]+"/health", ""); err == nil {
			return b.variables["URL"]
		}
		select {
		case <-ended:
			b.Fatalf("%s ended:\n%s", command, &log)
		case <-deadline:
			b.Fatalf("%s did not become healthy", command)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// fetch gets a page, or posts JSON to it if there is a body.
func fetch(ctx context.Context, url, body string) (string, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // vLLM drops a connection that has been idle
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, page)
	}
	return string(page), err
}
