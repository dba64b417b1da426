package testserver

import (
	_ "embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const clickhouseConfig = `<yandex>
  <logger><level>warning</level><log>%[1]s/log</log></logger>
  <listen_host>127.0.0.1</listen_host>
  <http_port>%[2]s</http_port>
  <keep_alive_timeout>3</keep_alive_timeout>
  <path>%[1]s/data/</path>
  <users_config>users.xml</users_config>
  <mark_cache_size>5368709120</mark_cache_size>
</yandex>`

const clickhouseUsers = `<yandex>
  <profiles>
    <default/><reader><readonly>1</readonly></reader><shipper><allow_ddl>0</allow_ddl></shipper>
  </profiles>
  <quotas><default/></quotas>
  <users>
    <default><password/><networks><ip>127.0.0.1</ip></networks>
      <profile>default</profile><quota>default</quota></default>
    <reader><password>secret</password><networks><ip>127.0.0.1</ip></networks>
      <profile>reader</profile><quota>default</quota></reader>
    <shipper>
      <password>secret</password><networks><ip>127.0.0.1</ip></networks>
      <profile>shipper</profile><quota>default</quota>
    </shipper>
  </users>
</yandex>`

//go:embed chdb_server.py
var chdbServer []byte

// ClickHouse is a running ClickHouse server. The account default has no password.
// The account reader, whose password is secret, can only read. The account shipper, with the same
// password, can also insert.
type ClickHouse struct {
	URL string // http://127.0.0.1:port

	dir      string
	shell    *exec.Cmd
	lifeline io.Closer // the shell kills the server when this closes, also if the test process dies
}

// StartClickHouse starts a server for this test alone.
func StartClickHouse(t testing.TB) *ClickHouse {
	t.Helper()
	c := &ClickHouse{dir: t.TempDir()}
	t.Cleanup(c.Kill)
	addr := FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	c.URL = "http://" + addr
	must(t, os.WriteFile(filepath.Join(c.dir, "config.xml"), fmt.Appendf(nil, clickhouseConfig, c.dir, port), 0o600))
	must(t, os.WriteFile(filepath.Join(c.dir, "users.xml"), []byte(clickhouseUsers), 0o600))
	must(t, os.WriteFile(filepath.Join(c.dir, "server.py"), chdbServer, 0o600))
	c.Restart(t)
	return c
}

// command is Debian's server, or the current engine if SQLGLOSS_TEST_CHDB names a Python that has chdb.
func (c *ClickHouse) command(t testing.TB) []string {
	if python := os.Getenv("SQLGLOSS_TEST_CHDB"); python != "" {
		return []string{Tool(t, python), "server.py", c.URL[strings.LastIndex(c.URL, ":")+1:]}
	}
	program := findUnder("/usr", "clickhouse-server") // Debian's is in sbin, which PATH may lack
	if program == "" {
		program = Tool(t, "clickhouse-server")
	}
	return []string{program, "--config-file=config.xml"}
}

// Kill ends the server as a crash would. Its data stays for Restart.
func (c *ClickHouse) Kill() {
	if c.shell != nil {
		_ = c.lifeline.Close()
		_ = c.shell.Wait()
		c.shell = nil
	}
}

// Restart kills the server if it runs, and starts it again at the same address.
func (c *ClickHouse) Restart(t testing.TB) {
	t.Helper()
	c.Kill()
	const script = `"$0" "$@" >>log 2>&1 & read _; kill -9 $!; wait`
	shell := exec.Command("sh", append([]string{"-c", script}, c.command(t)...)...)
	shell.Dir = c.dir
	var err error
	c.lifeline, err = shell.StdinPipe()
	must(t, err)
	must(t, shell.Start())
	c.shell = shell
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		_, err = c.post("SELECT 1")
		if err == nil {
			return
		}
	}
	text, _ := os.ReadFile(filepath.Join(c.dir, "log"))
	t.Fatalf("ClickHouse did not start: %v\n%s", err, text)
}

// Query runs a statement, and returns its result as text with tabs.
func (c *ClickHouse) Query(t testing.TB, query string) string {
	t.Helper()
	reply, err := c.post(query)
	must(t, err)
	return reply
}

func (c *ClickHouse) post(query string) (string, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post(c.URL, "text/plain", strings.NewReader(query))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%.200s: %s", query, reply)
	}
	return strings.TrimSpace(string(reply)), err
}
